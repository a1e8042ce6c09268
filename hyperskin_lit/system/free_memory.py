"""How much memory is left for new tensors."""

from collections.abc import Iterator
from pathlib import Path

import psutil
import torch

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
CONTROLLERS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
"""For cgroups v2 and v1: the file with the limit, and the statistic of what the kernel cannot reclaim."""


def free_memory(device: torch.device) -> int:
    """Return the bytes that new tensors on `device` can take."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return min([psutil.virtual_memory().available, *_room_in_cgroups()])


def _room_in_cgroups() -> Iterator[int]:
    """Yield the room under each limit that a container or a SLURM job sets, which psutil does not see."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in CONTROLLERS:
            continue
        (limit_file, used), group = CONTROLLERS[controller], Path(name.lstrip("/"))
        for folder in (CGROUPS / controller / part for part in (group, *group.parents)):
            if (folder / limit_file).exists() and (limit := (folder / limit_file).read_text()) != "max\n":
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int(limit) - int(statistics[used])
