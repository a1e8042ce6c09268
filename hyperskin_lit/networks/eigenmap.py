"""The scattering model's forerunner: fusion by eigenmaps, a pixel at a time.

`manifold` is imported on use, because opening any model imports this module.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import Signature, recode

MOST_SAMPLES = 100_000


class EigenmapModel(Reconstructor, architecture="eigenmap"):
    """Place a pixel in the eigenmap of sampled pixels, rotate it into that of their spectra, and take the
    mean spectrum of its neighbours there.

    Pixels, in linear light, and spectra are divided by their brightness, and the result is multiplied by
    the pixel's. So samples of one exposure serve for another.

    Args:
        samples: how many training pixels the model keeps.
        dimensions: of both embeddings.
        neighbours: in the graphs, the extension and the pre-image.
        dark: added to every brightness, so that the noise in dark pixels is not magnified.
    """

    def __init__(
        self, signature: Signature, samples: int, dimensions: int, neighbours: int, dark: float
    ) -> None:
        super().__init__(
            signature, {"samples": samples, "dimensions": dimensions, "neighbours": neighbours, "dark": dark}
        )
        if not (0 < dimensions < samples <= MOST_SAMPLES and 0 < neighbours < samples and dark > 0):
            raise ConfigError(
                f"eigenmap needs dimensions and neighbours from 1 to below samples, at most {MOST_SAMPLES:,} "
                f"samples, and dark above 0, not {self.settings}."
            )
        shapes = {
            "pixels": (samples, signature.channels),
            "spectra": (samples, len(signature.output_bands)),
            "source": (samples, dimensions),
            "eigenvalues": (dimensions,),
            "rotation": (dimensions, dimensions),
            "target": (samples, dimensions),
        }
        self.fitted = nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes.items()})

    def reconstruct(self, *maps: Tensor) -> Tensor:
        if torch.compiler.is_dynamo_compiling():  # It would try to compile scikit-learn.
            return torch.compiler.disable(self.reconstruct)(*maps)
        from hyperskin_lit.manifold.fusion import Alignment, translate

        pixels = recode(maps[0], self.signature.coding, "linear").movedim(1, -1)
        brightness = self._brightness(pixels)
        fitted = {name: tensor.float().numpy(force=True) for name, tensor in self.fitted.items()}
        spectra = translate(
            (pixels / brightness).flatten(0, 2).numpy(force=True),
            fitted.pop("pixels"),
            fitted.pop("spectra"),
            Alignment(**fitted),
            self.settings["neighbours"],
        )
        return (torch.from_numpy(spectra).to(pixels).unflatten(0, pixels.shape[:3]) * brightness).movedim(
            -1, 1
        )

    def why_not_exportable(self) -> str:
        return "it searches for each pixel's neighbours outside torch"

    def fit(self, pairs: Iterable[tuple[Tensor, Tensor]], seed: int) -> None:
        """Fit to (channels, H, W) inputs and their cubes' stored bands. Each image counts the same."""
        from hyperskin_lit.manifold.fusion import align

        msi, spectra = _sample(pairs, self.settings["samples"], torch.Generator().manual_seed(seed))
        pixels = recode(msi[..., None, None], self.signature.coding, "linear").flatten(1)
        spectra = spectra[:, self.signature.output_bands]
        brightness = self._brightness(pixels)
        alignment = align(
            (pixels / brightness).numpy(),
            (spectra / self._brightness(spectra)).numpy(),
            self.settings["dimensions"],
            self.settings["neighbours"],
        )
        found = {name: torch.from_numpy(array) for name, array in alignment._asdict().items()}
        self.fitted.load_state_dict({"pixels": pixels / brightness, "spectra": spectra / brightness, **found})

    def _brightness(self, rows: Tensor) -> Tensor:
        return rows.square().mean(-1, keepdim=True).sqrt() + self.settings["dark"]


def _sample(pairs: Iterable[tuple[Tensor, Tensor]], count: int, generator: torch.Generator) -> list[Tensor]:
    """Draw rows of inputs and of cubes from a stream: the n-th image replaces one row in n."""
    kept: list[Tensor] = []
    for number, pair in enumerate(pairs, 1):
        chosen = torch.randint(pair[0][0].numel(), (count,), generator=generator)
        drawn = [image.flatten(1).T[chosen].cpu() for image in pair]
        replaced = torch.rand(count, 1, generator=generator) < 1 / number
        kept = [new.where(replaced, old) for new, old in zip(drawn, kept or drawn, strict=True)]
    return kept
