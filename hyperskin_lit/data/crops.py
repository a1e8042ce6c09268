"""Augmented crops of MSIs, with their cubes."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import PositiveInt

from hyperskin_lit.data.augmentation import AugmentedReader
from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.other_cameras import OtherCameras
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.sample_data import SampleData
from hyperskin_lit.data.samples import Sample
from hyperskin_lit.networks import Reconstructor
from hyperskin_lit.networks.scattering_model import ScatteringModel
from hyperskin_lit.system.arguments import NonNegative, Positive, Share


@dataclass(eq=False, kw_only=True)
class AugmentedData(SampleData):
    """Crops that are mirrored and turned, from (channels, H, W) inputs to (bands, H, W) targets in 0..1.

    Attributes:
        model: the crops' sides are multiples of its stride.
        exposure: how far the light varies, as a factor either way.
        cameras: the share of the crops that a random camera photographs anew.
        noise: the most shot noise, at white. Half of all the crops get some.
        jpeg: the share of the crops that are saved as a JPEG and read back.
    """

    model: Reconstructor | None = None
    exposure: Positive = 1
    cameras: Share = 0
    noise: NonNegative = 0
    jpeg: Share = 0

    def bands(self) -> list[int]:
        """Return the stored bands that are the targets."""
        return self.source.signature().output_bands

    def reader(self, margin: int = 0) -> AugmentedReader:
        """Return the reader of crops whose inputs have `margin` more pixels on each side."""
        cameras = OtherCameras(self.source.signature(), self.cameras, self.noise, self.jpeg)
        stride = 1 if self.model is None else self.model.stride
        store = self.source.store
        return AugmentedReader(store, self.crop, stride, margin, self.exposure, cameras, self.bands())

    def whole(self, pair: Pair) -> Sample:
        store = self.source.store
        return Sample(store.pixels([pair.input])[None], store.pixels(pair.cubes)[self.bands()][None])


@dataclass(eq=False, kw_only=True)
class CropData(AugmentedData):
    """Batches of such crops.

    Attributes:
        stack: the most crops that go through the network at once. None is the whole batch.
    """

    stack: PositiveInt | None = None

    def batches(self) -> Batches[Pair]:
        return self.batches_of(self.source.pairs["train"], self.reader(), self.stack)


@dataclass(eq=False, kw_only=True)
class JointData(CropData):
    """Crops whose inputs have a margin, to be scattered live, with the scattering model's bands."""

    model: ScatteringModel
    margin: ClassVar[int] = 2
    """The coefficients that are dropped around a crop, because its edge has disturbed them."""

    def bands(self) -> list[int]:
        return self.model.bands

    def batches(self) -> Batches[Pair]:
        reader = self.reader(self.margin * self.model.stride)
        return self.batches_of(self.source.pairs["train"], reader, self.stack)
