import json
import math
import multiprocessing
import pickle
import sys
from datetime import timedelta

import pytest
import torch
from torch import distributed
from torch.utils.data import DistributedSampler

from hyperskin_lit.errors import DatasetError
from hyperskin_lit.metrics import ImageInfo, Scores, summarise


def scored(*indices, size=4):
    """Image `i` is off by an angle of (i + 1) / 10."""
    scores = Scores()
    for index in indices:
        angle = (index + 1) / 10
        predicted = torch.tensor([math.cos(angle), math.sin(angle)])[:, None, None].expand(2, size, size)
        truth = torch.tensor([1.0, 0.0])[:, None, None].expand(2, size, size)
        scores.update(predicted, truth, None, ImageInfo(f"i{index}", f"p{index // 2}", "ab"[index % 2]))
    return scores


def test_summary_by_person_camera_and_band():
    summary = json.loads(json.dumps(summarise(scored(0, 1, 2).compute(), [500, 600]), allow_nan=False))
    assert summary["sam"] == pytest.approx({"mean": 0.2, "std": math.sqrt(0.02 / 3)})
    assert summary["by_subject"]["p0"]["sam"] == pytest.approx({"mean": 0.15, "std": 0.05})
    assert {name: group["images"] for name, group in summary["by_camera"].items()} == {"a": 2, "b": 1}
    assert summary["by_band"]["wavelengths"] == [500, 600]
    assert summary["by_band"]["rmse"][1] == pytest.approx(sum(map(math.sin, (0.1, 0.2, 0.3))) / 3)


def test_black_image_leaves_no_official_mean():
    scores = scored(0)
    scores.update(torch.zeros(2, 4, 4), torch.ones(2, 4, 4), None, ImageInfo("black", "p9", ""))
    summary = summarise(scores.images(), None)
    assert summary["sam"]["mean"] == pytest.approx((0.1 + math.pi / 2) / 2)
    assert (summary["sam_official"]["mean"], summary["undefined_pixels"]) == (None, 16)


def test_one_name_from_two_cameras_is_two_images():
    scores, cube = Scores(), torch.ones(2, 4, 4)
    for camera in "aba":
        assert scores(cube, cube, None, ImageInfo("face", "p1", camera)).info.camera == camera
    assert [image.info.camera for image in scores.images()] == ["a", "b"]


def test_reset_leaves_nothing_to_summarise():
    scores = scored(0)
    scores.reset()
    with pytest.raises(DatasetError, match="No image"):
        summarise(scores.images(), None)


def test_no_cube_is_kept():
    assert len(pickle.dumps(scored(0, 1, size=128))) < 4000


def score_shards(rank, world_size, folder):
    torch.set_num_threads(1)
    store = distributed.FileStore(str(folder / "store"), world_size)
    distributed.init_process_group(
        "gloo", store=store, rank=rank, world_size=world_size, timeout=timedelta(seconds=60)
    )
    padded = scored(*DistributedSampler(range(5), shuffle=False)).compute()
    on_one_rank = (scored(0) if rank == 0 else Scores()).images()
    (folder / f"{rank}.json").write_text(json.dumps([summarise(padded, None), len(on_one_rank)]))
    distributed.destroy_process_group()


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names Linux's loopback interface")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("world_size", [1, 2, 3])
def test_same_score_on_any_number_of_processes(world_size, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    ranks = [
        multiprocessing.get_context("fork").Process(
            target=score_shards, args=(rank, world_size, tmp_path), daemon=True
        )
        for rank in range(world_size)
    ]
    for process in ranks:
        process.start()
    expected = summarise(scored(*range(5)).images(), None)
    for rank, process in enumerate(ranks):
        process.join(90)
        assert json.loads((tmp_path / f"{rank}.json").read_text()) == [expected, 1]
