"""Synthetic faces from a physical model of skin, for users without the licensed data."""

from hyperskin_lit.data.phantom.rendering import WAVELENGTHS, Scene, render_scene
from hyperskin_lit.data.phantom.writing import PHANTOM_VERSION, write_phantom

__all__ = ["PHANTOM_VERSION", "WAVELENGTHS", "Scene", "render_scene", "write_phantom"]
