"""The guided model: a small network at each pixel, told by scattering what surrounds it."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.cubes import UNIT_RANGE
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.bound import Bound, take_stored_bound
from hyperskin_lit.networks.fused import PixelNetwork
from hyperskin_lit.networks.guide import Context, pixel_features, relative_light, scene_light, widened
from hyperskin_lit.networks.pointwise import Pointwise, pointwise
from hyperskin_lit.networks.reconstructor import Fill, Reconstructor, pad_to_multiple
from hyperskin_lit.networks.signature import COLOURS, Signature, recode
from hyperskin_lit.networks.tiling import around, spans
from hyperskin_lit.scattering import scattering_by
from hyperskin_lit.system.huge_pages import empty
from hyperskin_lit.system.precision import outside_autocast

PLANE_CELLS = 32
"""The height of the strips in which a whole channel is prepared."""

BLACK = 1e-7
"""The least light of a pixel, so that a black one has a spectrum with a direction."""

CAMERA_TOLERANCE = 0.02
"""The error, as a share of the inputs' size, under which one matrix explains them. 8 bits leave 0.005."""


def _least_squares(inputs: Tensor, targets: Tensor) -> Tensor:
    """Return the matrix that best maps rows of `inputs` to rows of `targets`."""
    return targets.T @ inputs @ torch.linalg.pinv(inputs.T @ inputs, rtol=1e-9, hermitian=True)


class GuidedModel(Reconstructor, architecture="guided"):
    """spectrum = clip(L x + s N f(pixel + up(g(context)))), for a pixel x in linear light, of brightness s.

    L is a least-squares map, f and g are small networks on the features of `guide.py`, and `up` enlarges
    g's output to every pixel. N is the identity, unless `calibrate` finds the camera's matrix M. Then
    M L = I and N = I - L M, so the spectrum gives x back through the camera.

    Args:
        J, L, backend: of the scattering transform; see `ScatteringModel`.
        width: the hidden units of f.
        context_width: the hidden units of g. 0 leaves the context out.
        texture: whether the context has the scattering coefficients.
        denoise: whether it also sees a wider neighbourhood and the absolute brightness, with which f can take
            noise out of x. Without them, scaling an image scales its cube and changes nothing else.
    """

    gpu_tiles = 4

    linear: Tensor
    unseen: Tensor

    def __init__(
        self,
        signature: Signature,
        *,
        J: int,
        L: int,
        backend: str,
        width: int,
        context_width: int,
        texture: bool,
        denoise: bool = False,
    ) -> None:
        sizes = {"width": width, "context_width": context_width, "texture": texture, "denoise": denoise}
        super().__init__(signature, {"J": J, "L": L, "backend": backend, **sizes})
        scattering = scattering_by(backend, J, L)
        if width < 1 or context_width < 0:
            raise ConfigError("In model.network, width must be positive, and context_width 0 or more.")
        channels, bands = signature.channels, len(signature.output_bands)
        self.stride, self.denoise = scattering.stride, denoise
        reach = 3 if denoise else 1
        self.margin = reach + -reach % self.stride
        self.context = Context(
            channels, self.stride, scattering if texture and context_width else None, denoise
        )
        self.guide = None
        if context_width:
            self.guide = nn.Sequential(
                Pointwise(self.context.features, context_width),
                nn.SiLU(),
                Pointwise(context_width, context_width),
                nn.SiLU(),
                Pointwise(context_width, width),
            )
        self.first = Pointwise(3 * channels + 1 + denoise * (channels + 1), width)
        self.second = Pointwise(width, width)
        self.last = nn.Linear(width, bands)
        with torch.no_grad():
            self.last.weight.mul_(0.1)
            self.last.bias.zero_()
        self.register_buffer("linear", torch.full((bands, channels), 1 / channels))
        self.register_buffer("unseen", torch.eye(bands))
        self.bound: Bound | None = None
        self.register_load_state_dict_pre_hook(take_stored_bound)

    @torch.no_grad()
    def calibrate(self, light: Tensor, spectra: Tensor, trusted: Tensor) -> None:
        """Fit L to (pixels, channels) and (pixels, bands), and N if a camera explains `trusted` pixels."""
        x, y = light.double(), spectra.double()
        camera = _least_squares(y[trusted], x[trusted])
        known = bool((y @ camera.T - x)[trusted].norm() < CAMERA_TOLERANCE * x[trusted].norm())
        brightness = x.mean(1, keepdim=True) + 0.01 * x.mean()  # Dark pixels count, as they do in SAM.
        linear = _least_squares((y @ camera.T if known else x) / brightness, y / brightness)
        self.linear.copy_(linear)
        self.unseen.copy_(torch.eye(len(linear), device=x.device) - known * linear @ camera)

    def light(self, msi: Tensor, channel: int | None = None) -> Tensor:
        """Return images, or one of their channels, in linear light and padded to the stride."""
        coding = self.signature.coding
        if channel is not None:
            msi, coding = msi[:, channel, None], coding if channel < COLOURS else "linear"
        return recode(pad_to_multiple(msi.contiguous(), self.stride), coding, "linear").clamp(min=BLACK)

    def guidance(self, context: Tensor) -> Tensor:
        """Return g of (batch, h, w, features)."""
        return context.new_zeros(*context.shape[:-1], 1) if self.guide is None else self.guide(context)

    def pixels(self, light: Tensor, scene: Tensor) -> tuple[Tensor, Tensor]:
        """Return x with s as one more channel, and f's features, from `survey`'s first two maps."""
        scale, features = pixel_features(light, scene, self.denoise)
        return torch.cat([light, scale], dim=1), features

    def spectra(self, light: Tensor, features: Tensor, guidance: Tensor) -> Tensor:
        """Return the unclamped spectra, from `pixels` and `guidance`. All are (batch, H, W, ...)."""
        hidden = F.silu(self.first(features).add_(guidance), inplace=True)
        hidden = F.silu(self.second(hidden), inplace=True)
        return outside_autocast(self._mixed, hidden, light)

    def _mixed(self, hidden: Tensor, light: Tensor) -> Tensor:
        learnt, linear = self._mixing(light)
        spectra = pointwise(hidden, learnt).mul_(light[..., -1:])
        return spectra.flatten(0, -2).addmm_(light.flatten(0, -2), linear.T).view(spectra.shape)

    def _mixing(self, like: Tensor) -> tuple[Tensor, Tensor]:
        """Return the matrices that make a spectrum of s times f's hidden units, and of x and s."""
        unseen, weight, bias = (x.to(like.dtype) for x in (self.unseen, self.last.weight, self.last.bias))
        return unseen @ weight, torch.column_stack([self.linear, unseen @ bias])

    def survey(self, msi: Tensor) -> list[Tensor]:
        light = self.light(msi)
        narrow = scene_light(light.mean(1, keepdim=True))
        scene = widened([narrow], light.shape[3])
        return [light, scene, outside_autocast(self.context, relative_light(light, scene), narrow)]

    def reconstruct(self, *maps: Tensor) -> Tensor:
        light, scene, context = maps
        guidance = self.guidance(context.movedim(1, -1).contiguous()).movedim(-1, 1)
        guidance = F.interpolate(guidance, scale_factor=self.stride, mode="bilinear")
        inputs = (x.movedim(1, -1).contiguous() for x in (*self.pixels(light, scene), guidance))
        return self.spectra(*inputs).clamp_(0.0, UNIT_RANGE[1]).movedim(-1, 1)

    @property
    def bounded(self) -> bool:
        return self.bound is not None

    @torch.no_grad()
    def uncertainty(self, msi: Tensor) -> Tensor:
        strips = zip(self._strip_rows(msi), self.strips(msi), strict=True)
        return torch.cat([self._bound_of(msi[:, :, rows], spectra) for rows, spectra in strips], dim=1)

    def uncertainty_at(self, msi: Tensor, predicted: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        return self._bound_of(*(x[:, :, None, rows, columns] for x in (msi, predicted)))[:, 0]

    def _bound_of(self, msi: Tensor, spectra: Tensor) -> Tensor:
        if self.bound is None:
            raise ConfigError("This guided model has no estimate of its uncertainty.")
        images = recode(msi, self.signature.coding, "linear"), spectra
        return self.bound.forward(*(x.movedim(1, -1).flatten(0, -2) for x in images)).view_as(spectra[:, 0])

    def filler(self, msi: Tensor) -> Fill:
        """On a CPU without gradients, keep few maps of the whole image, and give the pixels to a kernel."""
        gradients = torch.is_grad_enabled() and any(x.requires_grad for x in (msi, *self.parameters()))
        plain = type(self) is GuidedModel and msi.is_cpu and self.last.weight.dtype == torch.float32
        if gradients or not plain:
            return super().filler(msi)
        msi, stride = msi.detach(), self.stride
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            scene = scene_light(self._plane(msi, lambda strip, _: self.light(strip).mean(1, keepdim=True)))

            def relative(channel: int, strip: Tensor, rows: slice) -> Tensor:
                light = self.light(strip, channel)
                return relative_light(light, widened([scene[:, :, rows]], light.shape[3]))

            channels = (self._plane(msi, partial(relative, n)) for n in range(msi.shape[1]))
            context = self.context.parts(channels, scene)
            first, second = (torch.column_stack([x.weight, x.bias]) for x in (self.first, self.second))
            network = PixelNetwork(first, second, torch.cat(self._mixing(msi), dim=1))

        @torch.no_grad()
        def fill(rows: slice, out: Tensor) -> None:
            window, cells = (around(rows, self.margin, stride, step) for step in (1, stride))
            light = self.light(msi[:, :, window])
            light, features = self.pixels(light, widened([scene[:, :, window]], light.shape[3]))
            seen = widened((part[:, :, cells] for part in context), light.shape[3] // stride)
            guidance = outside_autocast(self.guidance, seen.movedim(1, -1).contiguous())
            for image in zip(out, light, features, guidance, strict=True):
                network.fill(*image, top=rows.start - window.start)

        return fill

    def _plane(self, msi: Tensor, function: Callable[[Tensor, slice], Tensor]) -> Tensor:
        """Make one padded channel of `function(strip, rows)`, whose temporaries then stay small."""
        plane = empty((len(msi), 1, *(side + -side % self.stride for side in msi.shape[2:])), msi)
        for rows in spans(plane.shape[2], PLANE_CELLS * self.stride, self.stride):
            plane[:, :, rows] = function(msi[:, :, rows], rows)
        return plane
