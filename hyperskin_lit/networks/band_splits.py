"""Ways to share the bands between networks. A split is data: a list of band indices for each network."""

from collections.abc import Callable

from hyperskin_lit.networks.signature import Signature


def even_odd(signature: Signature) -> list[list[int]]:
    """Alternate the stored bands between two networks, as the published model does."""
    return [list(range(first, signature.bands, 2)) for first in range(min(2, signature.bands))]


SPLITS: dict[str, Callable[[Signature], list[list[int]]]] = {"even_odd": even_odd}
