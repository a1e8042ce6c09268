import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import linalg
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from experiments.manifold_videos import scene_of, wandering
from hyperskin_lit import VideoManifold
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.manifold import spectral
from hyperskin_lit.manifold.comparisons import EnergyHistograms, comparable
from hyperskin_lit.manifold.estimator import METHODS
from hyperskin_lit.manifold.graph import similarity_graph, temporal_graph
from hyperskin_lit.manifold.neighbours import Neighbours

FRAMES = np.stack([*wandering(90, 3, 32)])


def euclidean(dimensions=2, **settings):
    return VideoManifold(dimensions, similarity="euclidean", **settings)


def blobs(centres, size):
    noise = np.random.default_rng(0).normal(size=(len(centres) * size, 3))
    return noise + np.repeat(centres, size)[:, None]


@pytest.mark.parametrize(("size", "factoring_steps"), [(100, np.inf), (700, np.inf), (700, 0)])
def test_each_solver_agrees_with_scipys_dense_one(size, factoring_steps, monkeypatch):
    monkeypatch.setattr(spectral, "FACTORING_STEPS", factoring_steps)
    points = blobs([0], size)
    fitted = euclidean(5).fit(points)
    graph = similarity_graph(fitted.neighbours_.of_each_row(7)).toarray()
    assert connected_components(graph)[0] == 1
    np.testing.assert_array_equal(fitted.affinity_matrix_.toarray(), graph)
    degrees = np.diag(graph.sum(axis=1))
    values, vectors = linalg.eigh(degrees - graph, degrees, subset_by_index=(1, 5))
    np.testing.assert_allclose(fitted.eigenvalues_, values, rtol=1e-7)
    assert linalg.subspace_angles(fitted.embedding_, vectors).max() < 1e-3
    np.testing.assert_array_equal(euclidean(5).fit_transform(points), fitted.embedding_)


@pytest.mark.parametrize("factoring_steps", [np.inf, 0])
def test_a_disconnected_graph_has_one_answer_in_any_order(factoring_steps, monkeypatch):
    monkeypatch.setattr(spectral, "FACTORING_STEPS", factoring_steps)
    points = blobs([0, 30, 1000, 1040, 1080], 60)
    embedding = euclidean(4).fit_transform(points)
    assert adjusted_rand_score(scene_of(300, 5), KMeans(5, random_state=0).fit_predict(embedding)) == 1
    np.testing.assert_array_equal(embedding[:, 0] > 0, np.arange(300) < 120)  # The widest gap parts first.
    order = np.random.default_rng(1).permutation(300)
    np.testing.assert_allclose(euclidean(4).fit_transform(points[order]), embedding[order], atol=0.02)


@pytest.mark.parametrize("method", METHODS)
def test_the_largest_entry_of_each_column_is_positive(method):
    embedding = VideoManifold(4, method=method).fit_transform(FRAMES)
    assert (embedding[np.abs(embedding).argmax(axis=0), range(4)] > 0).all()


@pytest.mark.parametrize("similarity", ["ncc", "euclidean", "energy"])
def test_frozen_and_black_frames_share_their_coordinates(similarity):
    frames = np.concatenate([FRAMES, FRAMES[:1].repeat(40, axis=0), np.zeros_like(FRAMES[:20])])
    embedding = VideoManifold(3, similarity=similarity, temporal=2).fit_transform(frames)
    assert np.isfinite(embedding).all()
    assert (embedding[90:130] == embedding[0]).all()
    assert (embedding[130:] == embedding[130]).all()
    assert (embedding.std(axis=0) > 0.1).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_columns_that_few_frames_cannot_fill_are_zero(method, count):
    fitted = VideoManifold(4, method=method).fit(FRAMES[:count])
    assert fitted.embedding_.shape == (count, 4)
    assert not fitted.embedding_[:, count - 1 :].any()
    assert np.isfinite(fitted.transform(FRAMES[-2:])).all()


@pytest.mark.parametrize("method", METHODS)
def test_new_frames_land_in_their_scenes_in_a_pipeline(method):
    pipeline = make_pipeline(VideoManifold(method=method), KMeans(3, n_init=5, random_state=0)).fit(
        FRAMES[::2]
    )
    pipeline = pickle.loads(pickle.dumps(pipeline))
    assert adjusted_rand_score(scene_of(45, 3), pipeline.predict(FRAMES[1::2])) > 0.9
    np.testing.assert_array_equal(pipeline[0].transform(FRAMES[::2]), pipeline[0].embedding_)


def test_a_new_sample_lands_between_its_neighbours():
    line = np.linspace(0, 1, 101)[:, None] ** 1.1
    fitted = euclidean(1).fit(line)
    placed = fitted.transform((line[10:90] + line[11:91]) / 2)
    np.testing.assert_allclose(placed, (fitted.embedding_[10:90] + fitted.embedding_[11:91]) / 2, atol=0.04)


def test_memory_is_far_below_that_of_all_distances():
    points = np.random.default_rng(0).random((8000, 2))
    tracemalloc.start()
    fitted = euclidean().fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 / 4
    assert fitted.affinity_matrix_.nnz < 14 * 8000


def test_the_sketched_search_finds_nearly_all_true_neighbours():
    rows = comparable(np.stack([*wandering(2100, 5, 16, 1)]).reshape(2100, -1), "ncc")
    distances, nearest = Neighbours(rows).of(rows[:200], 8)
    true = cdist(rows[:200], rows)
    np.testing.assert_allclose(distances, np.take_along_axis(true, nearest, 1), atol=1e-5)
    assert (distances <= np.sort(true)[:, 7:8] + 1e-5).mean() > 0.95


def test_rows_give_ncc_and_a_constant_one_correlates_with_nothing():
    pixels = FRAMES[::20].reshape(5, -1)
    rows = comparable(np.r_[pixels, np.full((1, 3072), 0.1)], "ncc")
    np.testing.assert_allclose(rows @ rows.T, linalg.block_diag(np.corrcoef(pixels), 1), atol=1e-5)


def test_a_grating_puts_its_variance_in_one_bin():
    grating = (100 + 20 * np.sin(2 * np.pi * 0.15 * np.arange(128)))[:, None] * np.ones(128)
    [energy] = EnergyHistograms(np.ones((128, 128), bool))(grating[None, ..., None])
    assert energy[6, 6] == pytest.approx(200, rel=0.02)
    assert energy.sum() == pytest.approx(200, rel=0.01)


def test_time_joins_neighbours_but_hardly_across_a_cut():
    graph = temporal_graph(np.array([0, 1, 1, 2, 3, 4]), np.array([[0], [1], [2], [12], [13.0]]), 1)
    np.testing.assert_allclose(graph.diagonal(1), [1, 1, 1e-4, 1])
    assert graph.nnz == 8


def test_pca_is_scikit_learns():
    points = blobs([0, 3], 30)
    found = euclidean(method="pca").fit_transform(points)
    np.testing.assert_allclose(np.abs(found), np.abs(PCA(2).fit_transform(points)), atol=1e-4)


def test_diffusion_maps_divide_out_the_density():
    fitted = euclidean(3, method="diffusion").fit(blobs([0], 80))
    graph = fitted.affinity_matrix_.toarray()
    kernel = graph / np.outer(graph.sum(axis=1), graph.sum(axis=1))
    walk = kernel / kernel.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        walk @ fitted.embedding_, fitted.embedding_ * (1 - fitted.eigenvalues_), atol=1e-9
    )


def test_scikit_learns_own_checks_pass():
    check_estimator(euclidean(), on_skip=None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"similarity": "cosine"}, "Choose ncc, euclidean, energy"),
        ({"temporal": -1}, "from 0 up, not -1"),
        ({"temporal": 10**9}, "at most 100"),
        ({"temporal": 2, "method": "pca"}, "pca cannot join neighbours in time"),
        ({"method": "isomap"}, "at most 5,000 frames, not 5,001"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(HyperskinError, match=message):
        VideoManifold(**settings).fit(np.zeros((5001, 5, 5)))
