"""Processes that are forked from one which has done the imports, and so start seconds sooner."""

import multiprocessing
import os
from multiprocessing.reduction import DupFd

FORKSERVER = multiprocessing.get_context("forkserver")
FORKSERVER.set_forkserver_preload(
    [
        "hyperskin_lit.runs.training",
        "hyperskin_lit.runs.evaluation",
        "hyperskin_lit.metrics.windows",
        "matplotlib.figure",
        "pytest",
        "pytorch_optimizer",
        "torch._dynamo",
        "wandb",
    ]
)


class ForkedWorker:
    """Stands for the `Popen` of a job's process, with the same environment, streams and function.

    Tests that start `hyperskin` as a command get the real one.
    """

    def __init__(self, folder, environment):
        stdin, self._alive = os.pipe()
        streams = [Stream(descriptor) for descriptor in (stdin, 1, 2)]
        self._process = FORKSERVER.Process(
            target=_work, args=(folder, os.environ | environment | {"WANDB_SERVICE": ""}, streams)
        )
        self._process.start()
        os.close(stdin)
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._alive)
        self._process.join()


class Stream(int):
    """A file descriptor, which the new process gets a copy of."""

    def __reduce__(self):
        return _detached, (DupFd(self),)


def _detached(copy):
    return copy.detach()


def _work(folder, environment, streams):
    import torch

    from hyperskin_lit.launch import worker

    for standard, descriptor in enumerate(streams):
        os.dup2(descriptor, standard)
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(int(environment.get("OMP_NUM_THREADS", torch.get_num_threads())))
    worker.main(folder)
