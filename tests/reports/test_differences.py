import math

import numpy as np
import pytest
from scipy import stats

from hyperskin_lit.reports.differences import difference

PEOPLE = list("abcdef")
SIX = np.array([-0.03, -0.01, -0.02, -0.04, 0.0, -0.02])


def against_zero(paired, people):
    return difference(np.atleast_2d(paired), np.zeros((1, len(people))), people)


def test_one_seed_gives_the_paired_t_interval():
    baseline = np.linspace(0.1, 0.9, 6)
    found = difference((baseline + SIX)[None], baseline[None], PEOPLE)
    expected = stats.ttest_rel(baseline + SIX, baseline).confidence_interval()
    assert found.mean == pytest.approx(-0.02)
    assert found.interval == pytest.approx(tuple(expected), abs=3e-4)
    assert found == difference((baseline + SIX)[None], baseline[None], PEOPLE)
    assert found.interval[1] < 0
    assert found.verdict == "inconclusive"


def test_more_images_of_the_same_people_do_not_narrow_it():
    found = against_zero(np.tile(SIX, 6), PEOPLE * 6)
    assert found.interval == pytest.approx(against_zero(SIX, PEOPLE).interval)


def test_every_image_weighs_the_same():
    found = against_zero([1.0, 1.0, 1.0, 5.0], list("aaab"))
    assert (found.mean, found.by_person) == (2, (1, 5))


def test_seeds_widen_the_interval_and_can_undo_a_verdict():
    steady, unsteady = (against_zero(SIX + np.array([[-s], [0], [s]]), PEOPLE) for s in (0.001, 0.01))
    assert unsteady.seed_margin == pytest.approx(4.302653 * 0.01 / math.sqrt(3))
    assert unsteady.interval[1] == pytest.approx(-0.02 + math.hypot(0.024841, 0.014841), abs=2e-4)
    assert (steady.verdict, unsteady.verdict) == ("held", "inconclusive")
    assert against_zero(-SIX + np.array([[-0.001], [0.001]]) / 10, PEOPLE).verdict == "failed"


def test_five_people_are_needed():
    assert against_zero(SIX[:4], PEOPLE[:4]).interval is None
    assert against_zero(SIX[:5], PEOPLE[:5]).interval is not None


@pytest.mark.parametrize(
    ("people", "spread", "verdict"),
    [
        ([-0.1, -0.02], 0.001, "held"),
        ([0.1, 0.02], 0.001, "failed"),
        ([-0.1, 0.02], 0.001, "inconclusive"),
        ([-0.1, -0.02], 0.03, "inconclusive"),
        ([0.0, 0.0], 0.0, "inconclusive"),
    ],
)
def test_with_few_people_the_seeds_and_every_person_must_agree(people, spread, verdict):
    assert (
        against_zero(np.array(people) + np.array([[-spread], [0], [spread]]), ["a", "b"]).verdict == verdict
    )


@pytest.mark.parametrize(("by_person", "by_seed"), [(1, 0), (1, 1), (0, 1)])
def test_equal_models_get_a_verdict_about_one_time_in_twenty_at_most(by_person, by_seed):
    rng = np.random.default_rng(1)
    trials = [by_person * rng.normal(size=5) + by_seed * rng.normal(size=(3, 1)) for _ in range(600)]
    assert np.mean([against_zero(x, PEOPLE[:5]).verdict != "inconclusive" for x in trials]) < 0.07


def test_unequal_numbers_of_seeds_are_not_paired():
    three, two = (np.add.outer(offsets, SIX) for offsets in ([0.0, 0.01, 0.05], [0.0, 0.002]))
    found = difference(three, two, PEOPLE)
    assert found.mean == pytest.approx(0.019)
    assert found.seed_margin == pytest.approx(
        math.hypot(*(against_zero(x, PEOPLE).seed_margin for x in (three, two)))
    )
