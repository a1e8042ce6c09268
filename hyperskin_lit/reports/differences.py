"""How two models differ on the same images, and how sure that is over people and seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
FEWEST_PEOPLE = 5
RESAMPLES = 10_000

Verdict = Literal["held", "failed", "inconclusive"]


@dataclass(frozen=True)
class Difference:
    """One model's scores less another's.

    Attributes:
        mean: over images and seeds.
        by_person: the mean for each person.
        people_margin: the half-width of its interval over people; None with too few of them.
        seed_margin: the same over seeds; None with one.
    """

    mean: float
    by_person: tuple[float, ...]
    people_margin: float | None
    seed_margin: float | None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The confidence interval, with both margins added in quadrature; None with too few people."""
        if self.people_margin is None:
            return None
        margin = math.hypot(self.people_margin, self.seed_margin or 0)
        return self.mean - margin, self.mean + margin

    @property
    def verdict(self) -> Verdict:
        """Judge the claim that the difference is below zero.

        The interval must lie on one side of zero. With too few people, the interval over seeds and every
        person must lie there, which speaks for those people alone. One seed settles nothing.
        """
        if self.seed_margin is None:
            return "inconclusive"
        bounds = self.interval or (
            self.mean - self.seed_margin,
            self.mean + self.seed_margin,
            *self.by_person,
        )
        if max(bounds) < 0:
            return "held"
        return "failed" if min(bounds) > 0 else "inconclusive"


def difference(
    scores: np.ndarray, baseline: np.ndarray, people: Sequence[str], fewest_people: int = FEWEST_PEOPLE
) -> Difference:
    """Compare two models, pairing their scores by image, and by seed if they have equally many.

    Args:
        scores: (seeds, images), like `baseline`. A model that has no seed gives one row.
        people: who is in each image.
        fewest_people: with fewer there is no interval.
    """
    paired = scores.mean(0) - baseline.mean(0)
    varying = [scores - baseline] if len(scores) == len(baseline) else [scores, baseline]
    margins = [_margin(x.mean(1).std() / math.sqrt(len(x)), len(x)) for x in varying if len(x) > 1]
    _, person = np.unique(people, return_inverse=True)
    sums, counts = np.bincount(person, paired), np.bincount(person)
    return Difference(
        mean=float(paired.mean()),
        by_person=tuple((sums / counts).tolist()),
        people_margin=_resampled_margin(sums, counts) if len(counts) >= fewest_people else None,
        seed_margin=math.hypot(*margins) if margins else None,
    )


def _resampled_margin(sums: np.ndarray, counts: np.ndarray) -> float:
    """Draw people with replacement, each with all their images."""
    drawn = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    return _margin((sums[drawn].sum(1) / counts[drawn].sum(1)).std(), len(sums))


def _margin(error: float, count: int) -> float:
    """Widen a plug-in standard error as Student's t does. Bootstrap percentiles are too narrow for a few."""
    return float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error * math.sqrt(count / (count - 1)))
