"""What a model takes and what it gives."""

from dataclasses import dataclass
from pathlib import Path

from hyperskin_lit.cubes import coding_of, is_photo
from hyperskin_lit.optics.colour import COLOURS, Coding, recode

__all__ = ["COLOURS", "Coding", "Signature", "recode"]


@dataclass(frozen=True)
class Signature:
    """The inputs and bands of the data that a model was built for.

    Attributes:
        channels: input channels.
        bands: bands as stored for training. Hyper-Skin has 62, because 700 nm is in both its halves.
        wavelengths: of those bands, in nm, where known.
        coding: of the input's colour channels.
        scale: what the training inputs were divided by, where they were not in 0..1.
        cameras: the cameras that the training data named.
        photos: whether the training inputs were photos, and not cubes.
        synthetic: whether the training data was the phantom.
        seen: digests of the training and validation cubes, to tell them from new ones.
    """

    channels: int
    bands: int
    wavelengths: tuple[float, ...] | None = None
    coding: Coding = "linear"
    scale: float | None = None
    cameras: tuple[str, ...] = ()
    photos: bool = False
    synthetic: bool = False
    seen: tuple[str, ...] = ()

    def coding_of(self, path: Path) -> Coding:
        """Take a file as the training inputs were taken if it is of their kind, and otherwise as is usual."""
        return self.coding if is_photo(path) == self.photos else coding_of(path)

    @property
    def copies(self) -> list[list[int]]:
        """For each output band, the stored bands that have its wavelength."""
        indices: dict[float, list[int]] = {}
        for index, wavelength in enumerate(self.wavelengths or range(self.bands)):
            indices.setdefault(wavelength, []).append(index)
        return list(indices.values())

    @property
    def output_bands(self) -> list[int]:
        """The stored bands that are the truth: the first at each wavelength."""
        return [indices[0] for indices in self.copies]

    @property
    def output_wavelengths(self) -> list[float] | None:
        """The wavelengths of a model's output."""
        return [self.wavelengths[band] for band in self.output_bands] if self.wavelengths else None
