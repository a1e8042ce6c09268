import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hyperskin_lit.cubes.resampling import covered, resampling

GRID = np.arange(400.0, 1001, 10)


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(first=st.floats(350, 500), last=st.floats(600, 1100), step=st.floats(1, 25), seed=st.integers(0, 9))
def test_a_straight_spectrum_survives_any_sampling(first, last, step, seed):
    measured = np.arange(first, last, step)
    measured = np.random.default_rng(seed).permutation([*measured, measured[3]])
    grid = GRID[covered(measured, GRID)]
    assert grid.tolist() == [nm for nm in GRID if measured.min() - 0.5 <= nm <= measured.max() + 0.5]
    np.testing.assert_allclose(
        resampling(measured, grid) @ measured, grid.clip(first, measured.max()), rtol=1e-6
    )


def test_the_grid_itself_is_kept_and_finer_bands_are_averaged():
    np.testing.assert_array_equal(resampling(GRID, GRID), np.eye(61))
    fine = np.arange(390.0, 1011)
    assert abs(resampling(fine, GRID) @ (-1) ** fine).max() < 0.1


def test_a_wide_gap_is_not_filled():
    assert GRID[covered(np.array([400.0, 420, 600, 960]), GRID)].tolist() == [400, 410, 420, 600, 960]
