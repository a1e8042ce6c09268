"""Whether one model beat another, in words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from hyperskin_lit.reports.differences import CONFIDENCE, FEWEST_PEOPLE, difference
from hyperskin_lit.reports.tables import number

FEWEST_FOR_A_SPREAD = 2
"""The fewest people with whom a page gives an interval. Under `FEWEST_PEOPLE`, it calls that rough."""

Outcome = Literal["better", "worse", "not significant", "untested"]
CLAIMS: dict[Outcome, str] = {
    "better": "{} is significantly better than {}.",
    "worse": "{} is significantly worse than {}.",
    "not significant": "{} and {} do not differ significantly.",
    "untested": "One person or scene cannot show whether {} is better than {}.",
}


class Side(NamedTuple):
    """A model's name, and its SAM as (seeds, images)."""

    name: str
    angles: np.ndarray


class Verdict(NamedTuple):
    """How one model did against another: in a word, in a sentence, and with the figures behind that."""

    outcome: Outcome
    claim: str
    evidence: str


def judge(one: Side, other: Side, people: Sequence[str]) -> Verdict:
    """Say how `one` did against `other` on the same images. `people` says who is in each image."""
    found = difference(one.angles, other.angles, people, FEWEST_FOR_A_SPREAD)
    own, theirs = (number(float(side.angles.mean()), "sam") for side in (one, other))
    sign = -1 if found.mean <= 0 else 1  # The gap is given as a positive number, as in a ranking's table.
    gap = abs(found.mean)
    evidence = [f"The first has a spectral angle (SAM) of {own} and the second {theirs}, a gap of {gap:.5f}."]
    outcome: Outcome = "untested"
    if found.interval:
        low, high = sorted(sign * end for end in found.interval)
        outcome = "not significant" if low <= 0 else "better" if sign < 0 else "worse"
        ahead, count = sum(mean < 0 for mean in found.by_person), len(found.by_person)
        interval = f"{low:+.5f} to {high:+.5f}, {'includes' if low <= 0 else 'excludes'} zero"
        evidence += [
            f"The gap's {CONFIDENCE:.0%} interval, {interval}.".replace("-", "\N{MINUS SIGN}"),
            f"The first does better on {ahead} of the {count} people or scenes.",
        ]
        if count < FEWEST_PEOPLE:
            evidence.append("With so few of them, the interval is rough.")
    evidence.append(_seeds(len(one.angles), len(other.angles)))
    return Verdict(outcome, CLAIMS[outcome].format(one.name, other.name), " ".join(evidence))


def _seeds(own: int, theirs: int) -> str:
    if own == theirs == 1:
        return "This rests on 1 seed of each, so training with other seeds may give another result."
    counts = f"{own} seeds of each" if own == theirs else f"{own} seed{'s' * (own > 1)} against {theirs}"
    return f"This rests on {counts}."
