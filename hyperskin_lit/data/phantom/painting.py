"""Layers of material, lit and laid over each other from the backdrop forwards."""

import math
from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from hyperskin_lit.data.phantom.features import place_eyes, place_hair, place_mouth
from hyperskin_lit.data.phantom.geometry import Pose, View
from hyperskin_lit.data.phantom.materials import map_skin
from hyperskin_lit.data.phantom.person import Person
from hyperskin_lit.data.phantom.shapes import blob, edge, texture
from hyperskin_lit.optics.skin import Skin

AMBIENT = 0.25


class Painting(NamedTuple):
    """A scene before it has spectra. Maps are (height, width)."""

    amounts: dict[str, Tensor]  # of each material: its share of the pixel times the light on it
    skin: Skin
    face: Tensor


class _Canvas:
    def __init__(self) -> None:
        self.amounts: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))

    def cover(self, share: Tensor, **light: Tensor | float) -> None:
        """Hide `share` of each pixel behind the named materials, each under its own light."""
        for material, amount in self.amounts.items():
            self.amounts[material] = amount * (1 - share)
        for material, level in light.items():
            self.amounts[material] = self.amounts[material] + share * level


def paint(person: Person, pose: Pose, view: View) -> Painting:
    """Paint one portrait. Gloss is reflected at the surface, so it is white whatever lies below."""
    eyes, mouth, hair = (
        place_eyes(person, pose, view),
        place_mouth(person, pose, view),
        place_hair(person, pose, view),
    )
    shade, gloss = _light_head(person, pose, view)
    nostrils = blob(view.u.abs() - 0.62 * person.nose_width, view.y - person.nose_length - 0.04, 0.024, 0.012)
    shade = shade * (1 - 0.85 * nostrils) * (1 - 0.3 * eyes.crease)
    eye_shade = shade * (1 - 0.55 * eyes.lid_shadow)

    canvas = _Canvas()
    canvas.cover(torch.ones_like(view.x), backdrop=0.45 + 0.55 * blob(view.x, view.y, 1.3, 1.5))
    canvas.cover(hair.behind, hair=hair.shade * (1 - 0.7 * blob(view.x, view.y - 0.6, 0.4, 0.6)))
    _paint_body(canvas, person, pose, view)
    _paint_ear(canvas, person, pose, view, math.copysign(1, pose.yaw))
    canvas.cover(view.head, skin=shade, white=gloss)
    canvas.cover(view.head * mouth.gap, skin=0.06)
    canvas.cover(view.head * mouth.teeth, teeth=shade)
    canvas.cover(view.head * eyes.opening, sclera=eye_shade)
    canvas.cover(view.head * eyes.iris, iris=eye_shade)
    canvas.cover(view.head * eyes.pupil, white=0.01)
    canvas.cover(view.head * eyes.glint, white=0.7)
    canvas.cover(view.head * eyes.lashes, hair=0.3)
    canvas.cover(view.head * hair.brows, hair=0.6 * shade)
    _paint_ear(canvas, person, pose, view, -math.copysign(1, pose.yaw))
    canvas.cover(hair.front, hair=hair.shade, white=hair.sheen)
    return Painting(
        dict(canvas.amounts),
        map_skin(person, view, view.head * mouth.lips),
        view.head * (1 - hair.front) > 0.5,
    )


def _light_head(person: Person, pose: Pose, view: View) -> tuple[Tensor, Tensor]:
    """Lambert's diffuse shading and Blinn's highlight, which pores break up."""
    down, right = torch.gradient(view.depth, spacing=view.pixel)
    lamp = normalize(torch.tensor(pose.light), dim=0)
    halfway = normalize(lamp + torch.tensor([0.0, 0.0, 1.0]), dim=0)
    normal = torch.stack([-right, -down, torch.ones_like(down)]) * (1 + right**2 + down**2).rsqrt()
    diffuse, mirror = torch.tensordot(torch.stack([lamp, halfway]), normal, dims=1)
    pores = texture(view.u, view.y, 0.006, view.pixel, person.texture_seed + 20)
    gloss = 0.06 * person.oiliness * mirror.clamp(min=0.5) ** 36 * torch.exp(0.3 * pores)
    return (AMBIENT + (1 - AMBIENT) * diffuse.clamp(min=0)) * (1 + 0.015 * pores), gloss


def _paint_body(canvas: _Canvas, person: Person, pose: Pose, view: View) -> None:
    x, y = view.x, view.y
    neck = 0.58 * person.width + 1.5 * (y - 0.62).clamp(min=0) ** 2
    roundness = (1 - ((x - 0.15 * pose.light[0]) / (neck + 0.08)) ** 2).clamp(min=0).sqrt()
    chin_shadow = blob(x - 0.2 * pose.yaw, y - 0.58, 0.4, 0.19)
    lit = (AMBIENT + 0.55 * roundness) * (1 - 0.65 * chin_shadow)
    canvas.cover(edge(x.abs() - neck, view.pixel) * edge(0.2 - y, view.pixel), skin=lit)

    shoulders = edge(0.67 + 0.25 * x.abs() + 0.12 * x**4 - y, view.pixel)
    collar = edge(0.34 - torch.hypot(x, 1.4 * (y - 0.68)), view.pixel)
    folds = texture(x, 0.3 * y, 0.08, view.pixel, person.texture_seed + 21)
    canvas.cover(shoulders * collar, shirt=(0.8 - 0.2 * x**2).clamp(min=AMBIENT) * torch.exp(0.1 * folds))


def _paint_ear(canvas: _Canvas, person: Person, pose: Pose, view: View, side: float) -> None:
    y = view.y - 0.06
    x = view.x - side * ((person.width + 0.015) * math.cos(pose.yaw) - 0.15 * y) + 0.12 * pose.yaw
    half_width = 0.04 + 0.05 * abs(pose.yaw)
    reach = torch.hypot(x / half_width, y / 0.125)
    hollow = blob(x + side * 0.01, y - 0.01, 0.5 * half_width, 0.05) + 0.5 * edge(
        (reach - 0.7).abs() - 0.06, 0.25
    )
    share = edge(reach - 1, view.pixel / half_width) * (1 - view.head * edge(side * x + 0.02, 0.04))
    canvas.cover(share, skin=0.62 * (1 - 0.55 * hollow))
