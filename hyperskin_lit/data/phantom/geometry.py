"""The head as a 3-D surface, turned and seen from the front.

The frame's shorter side runs from -1 to 1. x points right, y down and depth at the camera. On the head,
u is the distance round from the midline, so a mark at (u, y) stays on the same skin in every pose.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.data.phantom.person import Person
from hyperskin_lit.data.phantom.shapes import blob, edge

CROWN, EYES, MOUTH, CHIN = -0.76, -0.06, 0.385, 0.68
YAWS = {"front": 0.0, "left": -0.4, "right": 0.4}
SMILES = {"neutral": 0.0, "smile": 1.0}


class Pose(NamedTuple):
    """What changes between a person's images."""

    yaw: float
    smile: float
    roll: float
    zoom: float
    shift: tuple[float, float]
    light: tuple[float, float, float]  # towards the lamp
    exposure: float


class View(NamedTuple):
    """What each pixel sees of the head. Maps are (height, width)."""

    x: Tensor
    y: Tensor
    u: Tensor
    depth: Tensor
    head: Tensor  # the share of the pixel that it covers
    pixel: float  # the side of one


def draw_pose(expression: str, direction: str, rng: np.random.Generator) -> Pose:
    """Draw a pose, with the small differences that separate two sittings."""
    between = rng.uniform
    return Pose(
        yaw=YAWS[direction] + between(-0.05, 0.05),
        smile=SMILES[expression] * between(0.75, 1),
        roll=between(-0.05, 0.05),
        zoom=between(1.04, 1.12),
        shift=(between(-0.04, 0.04), between(0.0, 0.04)),
        light=(between(-0.5, 0.5), between(-0.55, -0.3), 1.0),
        exposure=between(1.1, 1.3),
    )


def view_head(person: Person, pose: Pose, height: int, width: int) -> View:
    """Find the point of the head that each pixel sees."""
    pixel = 2 / (min(height, width) * pose.zoom)
    x = (torch.arange(width) - (width - 1) / 2) * pixel - pose.shift[0]
    y = (torch.arange(height) - (height - 1) / 2)[:, None] * pixel - pose.shift[1]
    x = x + pose.roll * y  # So small a roll is a shear, which keeps each row a slice of the head.

    # Each row is swept from the side that turns towards the camera, so what comes first hides what follows.
    side, turn = math.copysign(1, pose.yaw), abs(pose.yaw)
    angle = torch.linspace(-math.pi / 2, math.pi / 2, max(width, 256)) - turn
    radius = _radius(person, y)
    u = radius * angle
    across = radius * angle.sin()
    jaw = 0.25 * ((y - EYES) / (CHIN - EYES)).clamp(0, 1) ** 3
    forward = radius * angle.cos() + jaw + _relief(person, pose.smile, u, y)
    seen = (across * math.cos(turn) + forward * math.sin(turn)).cummax(dim=1).values
    depth = forward * math.cos(turn) - across * math.sin(turn)

    target = side * x
    after = torch.searchsorted(seen, target).clamp(1, len(angle) - 1)
    start, end = seen.gather(1, after - 1), seen.gather(1, after)
    share = ((target - start) / (end - start).clamp(min=1e-9)).clamp(0, 1)
    u, depth = (torch.lerp(v.gather(1, after - 1), v.gather(1, after), share) for v in (u, depth))

    outside = torch.maximum(seen[:, :1] - target, target - seen[:, -1:])
    slant = torch.hypot(*torch.gradient(outside, spacing=pixel)).clamp(min=1)
    head = edge(outside / slant, pixel) * edge(torch.maximum(CROWN - y, y - CHIN), pixel)
    return View(x, y.expand_as(x), side * u, depth, head, pixel)


def _radius(person: Person, y: Tensor) -> Tensor:
    """Half the head's width at height `y`."""
    skull = (1 - ((y - EYES) / (CROWN - EYES)).clamp(0, 1) ** 2.5).sqrt()
    jaw = (1 - ((y - EYES) / (CHIN - EYES)).clamp(0, 1) ** 2.2) ** person.jaw
    return person.width * skull * jaw


def _relief(person: Person, smile: float, u: Tensor, y: Tensor) -> Tensor:
    """How far the features stand out from a smooth head."""
    aside, tip = u.abs(), y - person.nose_length
    ridge = ((y - EYES + 0.1) / (person.nose_length - EYES + 0.1)).clamp(0, 1)
    nose = ridge**1.3 * blob(u / (0.6 + 0.4 * ridge), tip.clamp(min=0), 0.85 * person.nose_width, 0.055)
    return (
        0.125 * nose
        + 0.035 * blob(aside - person.nose_width, tip - 0.012, 0.032, 0.036)  # wings of the nose
        - 0.05 * blob(aside - person.eye_spacing + 0.02, y - EYES + 0.01, 0.13, 0.085)  # sockets
        + 0.028 * blob(aside - person.eye_spacing, y - EYES, 0.08, 0.055)  # eyeballs
        + 0.015 * blob(aside - 0.2, y - EYES + 0.14, 0.2, 0.06)  # brow ridge
        + (0.02 + 0.025 * smile) * blob(aside - 0.28, y - 0.17, 0.14, 0.13)  # cheeks
        - 0.012 * smile * blob(aside - 0.15 - 0.65 * (y - 0.25), y - 0.32, 0.03, 0.1)  # smile lines
        + 0.03 * blob(u, y - MOUTH, 0.17, 0.09)  # mouth
        + 0.015 * blob(u, y - MOUTH - 0.04 - 0.04 * smile, 0.11, 0.03)  # lower lip
        - 0.004 * blob(u, y - MOUTH + 0.08, 0.018, 0.04)  # philtrum
        + 0.03 * blob(u, y - 0.58, 0.13, 0.07)  # chin
    )
