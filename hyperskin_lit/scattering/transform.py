"""The scattering transform as a module."""

import math
from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.autograd.forward_ad import unpack_dual

from hyperskin_lit.errors import ConfigError, HyperskinError
from hyperskin_lit.scattering import fused, spatial, taps
from hyperskin_lit.scattering.paths import path_table
from hyperskin_lit.system.huge_pages import empty

Transform = Callable[[Tensor], Tensor]
"""Maps (images, H, W) to (images, paths, h, w)."""

REVISION = 2
"""Goes up when the rounding of the results changes, so that cached coefficients equal computed ones."""

CPU_PIXELS, GPU_PIXELS = 2**18, 2**23
"""Small images go through torch together, up to this size."""


class Scattering(nn.Module):
    """The two-order Morlet scattering transform of each image, with Kymatio's numbers and order.

        S x = (x * phi,  |x * psi_1| * phi,  ||x * psi_1| * psi_2| * phi)

    It takes any size, is differentiable, and works in float32 (float64 for float64 input), under
    autocast too. Source: Bruna and Mallat, "Invariant Scattering Convolution Networks", 2013.

    Args:
        J: the number of scales. The output is subsampled by `stride` = 2**J, rounding down.
        L: the number of angles.

    Attributes:
        paths: the order, scales and angles of each output channel.
        name: the settings that decide the numbers.
    """

    def __init__(self, J: int = 2, L: int = 4) -> None:
        super().__init__()
        if J < 1 or L < 1:
            raise ConfigError(f"Scattering needs J and L of at least 1, not J={J} and L={L}.")
        self.J, self.L, self.stride = J, L, 2**J
        self.paths = path_table(J, L)
        self.name = f"{type(self).__name__}(J={J}, L={L}), revision {REVISION}"

    def forward(self, x: Tensor) -> Tensor:
        """Map (..., H, W) to (..., paths, H // 2**J, W // 2**J)."""
        return self._of_each_image(self.scatter, x)

    def mixed(self, x: Tensor, weights: Tensor) -> Tensor:
        """Map (..., H, W) to sums of the paths, (..., sums, h, w), by (sums, paths) `weights`.

        The CPU kernel never holds all the paths, so a few sums take less time and memory than `forward`.
        """

        def scatter(images: Tensor) -> Tensor:
            if type(self) is Scattering and self._suits_kernel(images) and not weights.requires_grad:
                return fused.scatter(images, weights.to(images))
            paths = self.scatter(images)
            return (weights.to(paths) @ paths.flatten(2)).unflatten(2, paths.shape[2:])

        return self._of_each_image(scatter, x)

    def _of_each_image(self, transform: Transform, x: Tensor) -> Tensor:
        if x.ndim < 2 or min(x.shape[-2:]) < self.stride:
            raise HyperskinError(
                f"Scattering with J={self.J} needs images of at least {self.stride}x{self.stride} pixels "
                f"in the last two axes, but the shape is {tuple(x.shape)}."
            )
        *batch, height, width = x.shape
        images = x.reshape(math.prod(batch), height, width).to(torch.promote_types(x.dtype, torch.float32))
        with torch.autocast(x.device.type, enabled=False):
            out = transform(images)
        return out.reshape(*batch, *out.shape[1:])

    def scatter(self, images: Tensor) -> Tensor:
        """Map (images, H, W) to (images, paths, h, w), in the way that suits them."""
        if self._suits_kernel(images):
            return fused.scatter(images)
        if (self.J, self.L) != (taps.J, taps.L):
            return self._in_batches(self._planned(_fourier, images), images, CPU_PIXELS)
        if _is_traced():
            return spatial.scatter(images)
        return self._in_batches(spatial.scatter, images, CPU_PIXELS if images.is_cpu else GPU_PIXELS)

    def _suits_kernel(self, images: Tensor) -> bool:
        """Say whether `fused.scatter` can do the work: it takes float32 on a CPU, and gives no gradients."""
        if (self.J, self.L) != (taps.J, taps.L) or _is_traced():
            return False
        backward = images.requires_grad and torch.is_grad_enabled()
        gradients = backward or unpack_dual(images).tangent is not None
        return images.is_cpu and images.dtype == torch.float32 and not gradients

    def why_not_exportable(self) -> str | None:
        """Return what keeps the transform from becoming one graph for every size, if anything does."""
        if type(self) is Scattering and (self.J, self.L) == (taps.J, taps.L):
            return None
        return (
            "its scattering transform uses FFTs that are planned for one size of image. "
            f"Train it with J={taps.J}, L={taps.L} and the fast backend"
        )

    def _planned(self, make: Callable[..., Transform], images: Tensor) -> Transform:
        # Traced tensors must not be kept.
        plan = _plan.__wrapped__ if torch.compiler.is_compiling() else _plan
        return plan(make, self.J, self.L, *images.shape[1:], images.device, images.dtype)

    def _in_batches(self, transform: Transform, images: Tensor, pixels: int) -> Tensor:
        count, height, width = images.shape
        out = empty((count, len(self.paths), height // self.stride, width // self.stride), images)
        batch = max(1, pixels // (height * width))
        for start in range(0, count, batch):
            out[start : start + batch] = transform(images[start : start + batch])
        return out

    def extra_repr(self) -> str:
        return f"J={self.J}, L={self.L}"


class KymatioScattering(Scattering):
    """The same transform, computed by Kymatio itself."""

    def scatter(self, images: Tensor) -> Tensor:
        return self._in_batches(self._planned(_kymatio, images), images.contiguous(), pixels=1)


BACKENDS: dict[str, type[Scattering]] = {"fast": Scattering, "kymatio": KymatioScattering}


def scattering_by(backend: str, J: int, L: int) -> Scattering:
    """Return the transform as one of `BACKENDS` computes it."""
    if backend not in BACKENDS:
        raise ConfigError(f"scattering.backend is {backend!r}. Choose from {', '.join(BACKENDS)}.")
    return BACKENDS[backend](J, L)


def _is_traced() -> bool:
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def _fourier(J: int, L: int, height: int, width: int, like: Tensor) -> Transform:
    # Its filters come from Kymatio, which is slow to import.
    from hyperskin_lit.scattering.fourier import FourierScattering

    return FourierScattering(J, L, height, width, like)


def _kymatio(J: int, L: int, height: int, width: int, like: Tensor) -> Transform:
    # `kymatio.torch` also imports the 3D transform, which fails with SciPy 1.17.
    from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D

    return ScatteringTorch2D(J, (height, width), L).to(like)


@lru_cache(maxsize=8)
def _plan(
    make: Callable[..., Transform],
    J: int,
    L: int,
    height: int,
    width: int,
    device: torch.device,
    dtype: torch.dtype,
) -> Transform:
    # Filters made in inference mode could not serve a later call that needs gradients.
    with torch.inference_mode(False):
        return make(J, L, height, width, torch.empty(0, device=device, dtype=dtype))
