"""Synthetic faces from a physical model of skin, for users without the licensed data."""

from hyperskin_lit.data.phantom.rendering import WAVELENGTHS, Scene, render_scene
from hyperskin_lit.data.phantom.writing import MARKER, PHANTOM_VERSION, write_phantom

__all__ = ["MARKER", "PHANTOM_VERSION", "WAVELENGTHS", "Scene", "render_scene", "write_phantom"]
