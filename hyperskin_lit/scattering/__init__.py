"""The scattering transform and its table of paths."""

from hyperskin_lit.scattering.paths import ScatteringPath
from hyperskin_lit.scattering.transform import BACKENDS, Scattering

__all__ = ["BACKENDS", "Scattering", "ScatteringPath"]
