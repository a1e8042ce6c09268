"""The scattering transform and its table of paths."""

from hyperskin_lit.scattering.paths import ScatteringPath
from hyperskin_lit.scattering.transform import BACKENDS, Scattering, scattering_by

__all__ = ["BACKENDS", "Scattering", "ScatteringPath", "scattering_by"]
