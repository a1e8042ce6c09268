"""What every model has in common."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.cubes import in_unit_range
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.networks.signature import Signature
from hyperskin_lit.networks.tiling import fill_strip, spans
from hyperskin_lit.scattering import Scattering
from hyperskin_lit.system.allocator import LARGE_VALUES, return_freed_memory
from hyperskin_lit.system.huge_pages import empty

Fill = Callable[[slice, Tensor], None]
"""Writes the given rows of a model's output into (batch, bands, rows, W)."""

STRIP_PIXELS = 2**18
MARGINS_A_STRIP = 8

BF16_TILE = 1.45
"""How much longer a tile's side can be, in about the same memory, when activations are half the size."""


def pad_to_multiple(images: Tensor, stride: int) -> Tensor:
    """Reflect-pad the bottom and right of (..., channels, H, W) to multiples of `stride`."""
    height, width = images.shape[-2:]
    below, right = ((side + stride - 1) // stride * stride - side for side in (height, width))
    if stride == 1 or (not torch.compiler.is_compiling() and below == right == 0):
        return images
    return F.pad(images, (0, right, 0, below), mode="reflect")


class Reconstructor(nn.Module):
    """A model from (batch, channels, H, W) in 0..1 to (batch, bands, H, W), for any H and W.

    A subclass names itself in its class statement (`architecture="linear"`), writes `reconstruct`,
    and declares how it tiles through `stride`, `margin`, `tile` and `survey`.

    Args:
        signature: the input and the bands.
        settings: the subclass's other arguments, as JSON values. The model file keeps them.

    Attributes:
        stride: tiles start at multiples of this, and it is the smallest side of an image.
        margin: how far, in pixels, the edge of a tile affects `reconstruct`.
        tile: the longest side of a tile.
        gpu_tiles: how many times longer that side is on a GPU.
    """

    architectures: ClassVar[dict[str, type["Reconstructor"]]] = {}
    architecture: ClassVar[str]

    stride = 1
    margin = 0
    tile = 256
    gpu_tiles = 1

    def __init_subclass__(cls, architecture: str) -> None:
        cls.architecture = architecture
        cls.architectures[architecture] = cls

    def __init__(self, signature: Signature, settings: dict[str, Any]) -> None:
        super().__init__()
        self.signature = signature
        self.settings = settings

    def survey(self, msi: Tensor) -> list[Tensor]:
        """Do the work that needs the whole image, and return the maps that `reconstruct` takes."""
        return [pad_to_multiple(msi, self.stride)]

    def reconstruct(self, *maps: Tensor) -> Tensor:
        """Map a tile of each of `survey`'s maps to that tile's output bands."""
        raise NotImplementedError

    def uncertainty(self, msi: Tensor) -> Tensor:
        """Return (batch, H, W): the spectral angle that a pixel's error stays under nine times in ten."""
        raise NotImplementedError

    def uncertainty_at(self, msi: Tensor, predicted: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """Return `uncertainty` at some pixels, as (batch, pixels). `predicted` is the model's own output."""
        return self.uncertainty(msi)[:, rows, columns]

    @property
    def bounded(self) -> bool:
        """Whether `uncertainty` gives an answer."""
        return type(self).uncertainty is not Reconstructor.uncertainty

    def why_not_exportable(self) -> str | None:
        """Return what keeps the model from becoming one graph for every size of image, if anything does."""
        reasons = (part.why_not_exportable() for part in self.modules() if isinstance(part, Scattering))
        return next(filter(None, reasons), None)

    def remarks(self) -> list[str]:
        """Return what a reader of this model's results should be told."""
        return []

    def forward(self, msi: Tensor) -> Tensor:
        """Reconstruct images that are in the signature's coding.

        Under `torch.compile` and `torch.export`, images go through whole, and their values are not checked.
        """
        msi = self._checked(msi)
        if torch.compiler.is_compiling():
            with self._own_precision(msi):
                cube = self.reconstruct(*self.survey(msi))
            if self.stride > 1:
                for axis in (2, 3):  # A slice would tie the graph to sizes that need one.
                    cube = cube.index_select(axis, torch.arange(msi.shape[axis], device=msi.device))
            return cube.to(msi.dtype)
        return self._whole(self.filler(msi), msi, len(self.signature.output_bands))

    def strips(self, msi: Tensor) -> Iterator[Tensor]:
        """Yield `forward`'s result from top to bottom, as tensors of (batch, bands, some rows, W)."""
        if type(self).forward is not Reconstructor.forward:  # A subclass's own takes images whole.
            cube = self(msi)
            yield from (cube[:, :, rows] for rows in self._strip_rows(msi))
            return
        msi, bands = self._checked(msi), len(self.signature.output_bands)
        fill = self.filler(msi)
        if msi.numel() > LARGE_VALUES:  # The blocks that the survey has freed are too scattered to reuse.
            return_freed_memory()
        for rows in self._strip_rows(msi):
            strip = empty((len(msi), bands, rows.stop - rows.start, msi.shape[3]), msi)
            fill(rows, strip)
            yield strip

    def filler(self, msi: Tensor) -> Fill:
        """Survey whole images, and return what then makes any strip of the output."""
        return self._tile_filler(self.reconstruct, msi)

    def in_tiles(self, function: Callable[..., Tensor], msi: Tensor, bands: int) -> Tensor:
        """Survey whole images, then apply `function`, which gives `bands` bands, to each tile of the maps."""
        msi = self._checked(msi)
        return self._whole(self._tile_filler(function, msi), msi, bands)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Let `.bfloat16()` pass over the model's own buffers: fitted matrices, whose large terms cancel."""
        own = {id(buffer) for buffer in self.buffers(recurse=False)}

        def converted(tensor: Tensor) -> Tensor:
            result = fn(tensor)
            narrow = result.dtype in (torch.bfloat16, torch.float16)
            return tensor.to(result.device) if narrow and id(tensor) in own else result

        return super()._apply(converted, recurse)

    def _checked(self, msi: Tensor) -> Tensor:
        """Refuse what the model cannot take, and return the rest in at least float32."""
        channels = self.signature.channels
        if msi.ndim != 4 or msi.shape[1] != channels or any(side < self.stride for side in msi.shape[2:]):
            raise HyperskinError(
                f"The model takes (batch, {channels} channels, height, width) of at least "
                f"{self.stride}x{self.stride} pixels, but the shape is {tuple(msi.shape)}."
            )
        if not msi.is_floating_point():
            raise HyperskinError(f"The model takes floats in 0..1, not {msi.dtype}. Divide by the scale.")
        if not torch.compiler.is_compiling():
            low, high = msi.detach().amin(), msi.detach().amax()  # `aminmax` would copy a permuted image.
            if not in_unit_range(float(low), float(high)):
                raise HyperskinError(
                    f"The model takes 0..1, not values from {low:g} to {high:g}. Divide by the scale."
                )
        return msi.to(torch.promote_types(next(self.parameters()).dtype, torch.float32))

    def _own_precision(self, msi: Tensor) -> AbstractContextManager[Any]:
        """Run 16-bit weights as autocast would, which keeps the delicate steps in float32."""
        dtype = next(self.parameters()).dtype
        return nullcontext() if dtype == msi.dtype else torch.autocast(msi.device.type, dtype)

    def _tile_side(self, msi: Tensor) -> int:
        tile = self.tile if msi.is_cpu else self.tile * self.gpu_tiles
        return round(tile * BF16_TILE) if torch.is_autocast_enabled(msi.device.type) else tile

    def _strip_rows(self, msi: Tensor) -> list[slice]:
        """Cut the rows by the tile, and finer where a strip would be large. Margins stay a small share."""
        (height, width), rows = msi.shape[2:], self._tile_side(msi)
        if msi.is_cpu and height > rows:
            usual = max(STRIP_PIXELS // width, MARGINS_A_STRIP * self.margin, 2)
            # While a cube is written, three strips are in memory.
            rows = min(rows, usual // 2 if math.prod(msi.shape[1:]) > LARGE_VALUES else usual)
        return spans(height, rows, self.stride)

    def _tile_filler(self, function: Callable[..., Tensor], msi: Tensor) -> Fill:
        with self._own_precision(msi):
            maps, tile = self.survey(msi), self._tile_side(msi)

        def fill(rows: slice, out: Tensor) -> None:
            with self._own_precision(msi):
                fill_strip(function, maps, rows, out, tile=tile, margin=self.margin, stride=self.stride)

        return fill

    def _whole(self, fill: Fill, msi: Tensor, bands: int) -> Tensor:
        out = empty((len(msi), bands, *msi.shape[2:]), msi)
        for rows in self._strip_rows(msi):
            fill(rows, out[:, :, rows])
        return out
