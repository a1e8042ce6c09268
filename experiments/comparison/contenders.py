"""The models that are compared, each with the recipes that are tried for it."""

from typing import NamedTuple

type Recipe = tuple[str, ...]
"""Overrides of `hyperskin train`."""

ADAM, SOAP = "torch.optim.Adam", "pytorch_optimizer.SOAP"
NOISY = "recipe.direct.noise=0.03", "recipe.direct.jpeg=0.3"


class Contender(NamedTuple):
    """A row of the table, which shows the best of its recipes.

    Attributes:
        share: of the comparison's seconds. None is the recipe's own length.
        judged_on: the input on which the best recipe is chosen.
    """

    name: str
    recipes: list[Recipe]
    share: float | None = 1
    judged_on: str = "As it is"


def direct(model: str, crop: int, batch: int, optimizer: str, rate: float) -> Recipe:
    """Return the recipe of a network that takes `batch` crops of `crop` pixels a side at each step."""
    recipe = {"crop": crop, "batch": batch, "optimizer._target_": optimizer, "learning_rate": rate}
    return f"model={model}", *(f"recipe.direct.{key}={value}" for key, value in recipe.items())


GUIDED: list[Recipe] = [("model=guided",)]
MSTPP = [
    direct("mstpp", 16, 8, SOAP, 0.003),
    direct("mstpp", 16, 8, ADAM, 0.002),
    direct("mstpp", 32, 2, ADAM, 0.001),
]
HSCNN = [direct("hscnn", 16, 2, ADAM, 0.001), direct("hscnn", 8, 8, ADAM, 0.002)]

CONTENDERS = [
    Contender("guided", GUIDED, None),
    Contender("guided", GUIDED, 1 / 10),
    Contender("guided", GUIDED, 1 / 50),
    Contender("even_odd", [("model=even_odd",)]),
    Contender("MST++", MSTPP),
    Contender("MST++ trained with noise", [recipe + NOISY for recipe in MSTPP[:2]], judged_on="Noise"),
    Contender("HSCNN+", HSCNN),
    Contender("polynomial", [("model=polynomial",)], None),
    Contender("linear", [("model=linear",)], None),
]
"""The others are compared with the first."""
