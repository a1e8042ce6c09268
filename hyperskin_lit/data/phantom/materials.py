"""What a person is made of: the make-up of their skin from place to place, and the other spectra."""

import torch
from torch import Tensor

from hyperskin_lit.data.phantom.geometry import EYES, View
from hyperskin_lit.data.phantom.person import Person
from hyperskin_lit.data.phantom.shapes import blob, edge, texture
from hyperskin_lit.optics.skin import Skin, melanin_absorption, reflectance

SCLERA = Skin(0.0, 4.0, 0.002, 0.003, 0.9, 0.7, 70.0, 0.8, 0.03)


def map_skin(person: Person, view: View, lips: Tensor) -> Skin:
    """Vary the person's skin over the frame: flush, veins, mottling, freckles, moles and lips."""
    base, y, pixel = person.skin, view.y, view.pixel
    u = torch.where(view.head > 0, view.u, view.x)

    def noise(cell: float, stream: int) -> Tensor:
        return texture(u, y, cell, pixel, person.texture_seed + stream)

    flush = blob(u.abs() - 0.29, y - 0.16, 0.15, 0.13) + 0.7 * blob(u, y - person.nose_length, 0.08, 0.08)
    under_eyes = blob(u.abs() - person.eye_spacing + 0.02, y - EYES - 0.04, 0.1, 0.06)
    # Veins follow the zero contours of a smooth field, in patches.
    veins = edge(noise(0.17, 0).abs() - 0.1, 0.2 + 6 * pixel) * edge(0.3 - noise(0.25, 1), 1)
    freckles = person.freckles * edge(1.1 - noise(0.016, 2), 0.8) * blob(u, y - 0.08, 0.4, 0.22)
    moles = sum(
        edge(torch.hypot(u - at_u, y - at_y) - size, pixel + 0.004) for at_u, at_y, size in person.moles
    )
    mottling = torch.exp(0.07 * noise(0.2, 3) + 0.03 * noise(0.025, 4))
    pigment = base.melanin * mottling * (1 + 0.3 * under_eyes + freckles) * (1 - 0.35 * lips)
    perfusion = torch.exp(0.15 * noise(0.15, 5) + 0.08 * noise(0.03, 6))
    return base._replace(
        melanin=pigment + 0.015 * freckles + moles * (0.07 + pigment),
        blood=base.blood * perfusion * (1 + 0.9 * flush) + 0.13 * lips,
        deep_blood=base.deep_blood * perfusion * (1 + under_eyes) + 0.05 * veins + 0.01 * lips,
        oxygenation=(
            base.oxygenation + 0.05 * noise(0.22, 7) + 0.08 * flush + 0.2 * lips - 0.15 * (veins + under_eyes)
        ).clamp(0, 1),
        water=base.water + 0.03 * noise(0.3, 8),
    )


def plain_spectra(person: Person, wavelengths: Tensor) -> dict[str, Tensor]:
    """The reflectance of all that is not skin. These curves are plausible, and not fitted to measurements."""
    melanin = melanin_absorption(wavelengths, 4.5)
    stroma = 0.12 + 0.25 * (wavelengths / 450) ** -4
    density = sum(depth * torch.exp(-(((wavelengths - nm) / width) ** 2)) for nm, width, depth in person.dyes)
    return {
        "white": torch.ones_like(wavelengths),
        "backdrop": 0.3 * (wavelengths / 550) ** -0.35,
        "shirt": 0.02 + 0.5 * torch.exp(-torch.as_tensor(density)),
        "hair": 0.008 + 0.6 / (1 + 0.45 * person.hair_melanin * melanin) ** 1.1,
        "iris": 0.01 + stroma * torch.exp(-0.07 * person.iris_melanin * melanin),
        "sclera": reflectance(SCLERA, wavelengths),
        "teeth": 0.68 - 0.3 * torch.exp((400 - wavelengths) / 70),
    }
