"""The contests against scikit-learn's `SpectralEmbedding`, and an hour of video."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.manifold import SpectralEmbedding
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from experiments.bench.commands import HYPERSKIN
from experiments.bench.contest import Contest, Output, Work
from experiments.bench.inputs import Inputs
from experiments.manifold_videos import scene_of, wandering, write_video
from hyperskin_lit import VideoManifold

SCENES = 10
HOUR = 90_000


def embedding(frames: int, channels: int, solver: str | None, inputs: Inputs) -> Work:
    """Ours starts from the frames. A peer, named by its solver, is handed the features that we compare.

    It gets our sparse graph's number of neighbours, which is far fewer and faster than its default.
    """
    stack = np.stack([*wandering(frames, SCENES, 32, channels)])
    ours = VideoManifold(SCENES)
    if solver is None:
        return lambda: {"embedding": torch.from_numpy(ours.fit_transform(stack))}
    warnings.simplefilter("ignore", UserWarning)  # That the graph is not connected.
    features = ours.fit(stack).neighbours_.rows[ours.nodes_]
    itself_too = ours.n_neighbors + 1
    peer = SpectralEmbedding(SCENES, n_neighbors=itself_too, eigen_solver=solver, random_state=0, n_jobs=-1)
    return lambda: {"embedding": torch.from_numpy(peer.fit_transform(features).copy())}


def cluster_quality(output: Output) -> float:
    """Return the NMI of k-means against the true scenes, on the rows or on unit rows, whichever is better."""
    points = output["embedding"].numpy()
    kmeans = KMeans(SCENES, n_init=10, random_state=0)
    truth = scene_of(len(points), SCENES)
    return max(
        normalized_mutual_info_score(truth, kmeans.fit_predict(x)) for x in (points, normalize(points))
    )


def shortfall(ours: Output, theirs: Output) -> float:
    return max(0, cluster_quality(theirs) - cluster_quality(ours))


def contest(frames: int, channels: int, peer_rounds: int) -> Contest:
    ours, *peers = (partial(embedding, frames, channels, solver) for solver in (None, "arpack", "amg"))
    title = f"Embedding {frames:,} frames of {32 * 32 * channels:,} values"
    return Contest(title, ours, peers, 3, None, 0.01, shortfall, peer_rounds=peer_rounds)


MANIFOLD = {"manifold_short": contest(3_500, 3, 3), "manifold_long": contest(30_000, 1, 1)}


def hour_of_video(folder: Path, frames: int = HOUR, side: int = 48) -> tuple[str, list[str]]:
    """Write a video, and return a row for `commands.timed`. Larger frames add only larger previews."""
    write_video(folder / "hour.mp4", wandering(frames, 2 * SCENES, side))
    command = [*HYPERSKIN, "manifold", "hour.mp4", "--out", "scenes"]
    return f"`manifold`, {frames:,} frames of {side}x{side}", command
