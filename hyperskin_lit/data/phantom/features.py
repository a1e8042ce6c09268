"""Where eyes, brows, mouth and hair lie, as the share of each pixel that they cover."""

from typing import NamedTuple

import torch
from torch import Tensor

from hyperskin_lit.data.phantom.geometry import CROWN, EYES, MOUTH, Pose, View
from hyperskin_lit.data.phantom.person import Person
from hyperskin_lit.data.phantom.shapes import blob, edge, texture

EYE_HALF_WIDTH = 0.098


class Eyes(NamedTuple):
    opening: Tensor
    lid_shadow: Tensor
    iris: Tensor
    pupil: Tensor
    glint: Tensor
    lashes: Tensor
    crease: Tensor


class Mouth(NamedTuple):
    lips: Tensor
    gap: Tensor
    teeth: Tensor


class Hair(NamedTuple):
    behind: Tensor
    front: Tensor
    brows: Tensor
    shade: Tensor
    sheen: Tensor


def place_eyes(person: Person, pose: Pose, view: View) -> Eyes:
    """Place both eyes. A smile narrows them."""
    outward, y, pixel = view.u.abs() - person.eye_spacing, view.y - EYES, view.pixel
    arch = 1 - (outward / EYE_HALF_WIDTH) ** 2
    above = -person.eye_opening * arch - 0.05 * outward - y
    below = y + 0.05 * outward - person.eye_opening * (0.7 - 0.25 * pose.smile) * arch
    opening = edge(torch.maximum(above, below), pixel)
    gaze = outward * view.u.sign() + 0.04 * pose.yaw
    from_centre = torch.hypot(gaze, y + 0.008)
    return Eyes(
        opening=opening,
        lid_shadow=edge(-above - 0.008, 0.04),
        iris=opening * edge(from_centre - 0.042, pixel + 0.004),
        pupil=opening * edge(from_centre - 0.016, pixel),
        glint=opening * edge(torch.hypot(gaze - 0.025 * pose.light[0], y + 0.018) - 0.005, pixel),
        lashes=edge(above.abs() - 0.006, pixel + 0.004) * edge(-arch - 0.1, 0.3),
        crease=edge((above - 0.026).abs() - 0.002, pixel + 0.012) * edge(-arch, 0.8),
    )


def place_mouth(person: Person, pose: Pose, view: View) -> Mouth:
    """Place the mouth. A smile widens it, lifts its corners and shows the teeth."""
    along, pixel = view.u / (person.mouth_width * (1 + 0.25 * pose.smile)), view.pixel
    arch = 1 - along**2
    y = view.y - MOUTH + (0.004 + 0.04 * pose.smile) * (1 - arch) + 0.005 * pose.smile
    drop = 0.06 * pose.smile * arch
    fullness = person.lip_fullness * (1 - 0.25 * pose.smile) * arch
    bow = 0.85 - 0.25 * torch.exp(-(along / 0.13).square().clamp(max=20))
    gap = edge(torch.maximum(-y, y - drop) - 0.003, pixel) * edge(-arch, 0.1)
    between_teeth = torch.cos(along * 14) ** 16 * min(1, 0.004 / pixel)
    return Mouth(
        lips=edge(torch.maximum(-y - bow * fullness, y - drop - 1.1 * fullness), pixel + 0.008),
        gap=gap,
        teeth=gap
        * edge(y - 0.8 * drop + 0.006, pixel)
        * edge(-y, pixel)
        * arch.clamp(0, 1).sqrt()
        * (1 - 0.4 * between_teeth),
    )


def place_hair(person: Person, pose: Pose, view: View) -> Hair:
    """Place the hair behind the head and over it, and the eyebrows."""
    x, y, u, pixel, seed = view.x + 0.06 * pose.yaw, view.y, view.u, view.pixel, person.texture_seed
    radius = person.width + person.hair_volume
    rise = (y + 0.15).clamp(max=0) * radius / (-0.15 - CROWN + person.hair_volume)
    from_centre = torch.hypot(x, rise)

    # Strands run along curves that leave the parting and fall down the sides.
    from_parting = x - person.parting - 0.4 * pose.yaw
    flow = torch.atan2(from_parting, 0.25 + (y - CROWN).clamp(min=-0.2) * 0.35)
    locks = texture(flow, 0.24 * y, 0.06, 2 * pixel, seed + 10)
    strands = locks + texture(flow, 0.048 * y, 0.012, 2 * pixel, seed + 11)

    ends = edge(y - person.hair_length + 0.02 * strands, 0.06)
    taper = person.hair_volume * edge(person.hair_length - 0.15 - y, 0.4)
    outline = edge(from_centre - radius + taper + 0.004 * strands, pixel + 0.012)
    hairline = person.hairline + 0.42 * (u.abs() / 0.56) ** 3.5 + 0.12 * (u - person.parting).abs()
    scalp = edge(y - hairline + 0.008 * strands, pixel + 0.03)
    over_head_or_ears = torch.maximum(view.head, edge(y - 0.25, 0.1))

    along = (u.abs() - person.eye_spacing - 0.01) / 0.135
    from_brow = y - EYES + 0.115 + person.brow_arch * (1 - (along - 0.15) ** 2) + 0.01 * pose.smile
    bristles = texture(u.abs() + 1.5 * y, 0.2 * y, 0.006, pixel, seed + 12)
    brows = edge(from_brow.abs() - person.brow_thickness * (0.85 - 0.4 * along), pixel + 0.014)

    roundness = (1 - (from_centre / radius) ** 2).clamp(min=0).sqrt()
    return Hair(
        behind=outline * ends,
        front=outline * ends * scalp * over_head_or_ears,
        brows=brows * edge(along.abs() - 1, 0.35) * (0.85 + 0.15 * bristles).clamp(0, 1),
        shade=(0.5 + 0.45 * roundness) * torch.exp(0.2 * strands),
        sheen=0.03
        * blob(x - 0.3 * pose.light[0], from_centre - 0.8 * radius, 0.4, 0.07)
        * torch.exp(0.5 * strands),
    )
