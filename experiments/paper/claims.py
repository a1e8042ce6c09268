"""The authors' claims, and what the runs say of them."""

from collections.abc import Mapping
from typing import NamedTuple

from hyperskin_lit.reports.comparison import DIFFERENCE, INTERVAL, MISSING, Entry, difference_cells
from hyperskin_lit.reports.differences import FEWEST_PEOPLE, Difference
from hyperskin_lit.reports.sheets import Cell, Column, Sheet


class Claim(NamedTuple):
    """That the variant `better` scores lower than `worse`. `sam` counts black predictions as errors."""

    text: str
    better: str
    worse: str
    measure: str = "sam"


CLAIMS = (
    Claim("MISR helps", "model_3", "model_1"),
    Claim("Even/odd beats VIS/NIR on SAM", "model_3", "vis_nir"),
    Claim("Even/odd beats VIS/NIR on the step", "model_3", "vis_nir", "step"),
    Claim("The bottleneck helps", "bottleneck", "model_3"),
    Claim("Denoising helps the bottleneck", "bottleneck_denoised", "bottleneck"),
    Claim("Denoising helps even/odd", "even_odd_denoised", "model_3"),
    Claim("Joint training helps (not the authors')", "joint", "model_3"),
)
COLUMNS = (
    Column("Claim", ("claim",)),
    Column("Compared", ("compared",)),
    DIFFERENCE,
    INTERVAL,
    Column("Verdict", ("verdict",)),
)
RULE = (
    "A claim held if the interval, over people and seeds, is below zero, and failed if it is above. "
    f"With under {FEWEST_PEOPLE} people, the interval over seeds and every person must be on that side. "
    "One seed settles nothing."
)


def verdicts(table: Sheet, entries: Mapping[str, Entry]) -> list[Sheet]:
    """Return a sheet of the claims that a table's variants can test, if there are any."""
    rows: list[list[Cell]] = []
    for claim in CLAIMS:
        if claim.better in entries and claim.worse in entries:
            better, worse = entries[claim.better], entries[claim.worse]
            found = better.less(worse, claim.measure)
            cells = (
                [*difference_cells(found), _verdict(found)] if better.runs and worse.runs else [MISSING] * 3
            )
            rows.append([claim.text, f"{better.label} less {worse.label}", *cells])
    return (
        [Sheet(f"{table.name}_claims", f"Claims tested by: {table.caption}", COLUMNS, rows, [RULE])]
        if rows
        else []
    )


def _verdict(found: Difference | None) -> str:
    """Give the verdict, with what limits it."""
    if found is None:
        return "inconclusive: the runs lack this measure"
    if found.seed_margin is None:
        return f"{found.verdict}: one seed"
    if found.interval is None:
        lower, people = sum(mean < 0 for mean in found.by_person), len(found.by_person)
        return (
            f"{found.verdict}, on these scenes or people only: {lower} of {people} lower, "
            f"± {found.seed_margin:.5f} over seeds"
        )
    return found.verdict
