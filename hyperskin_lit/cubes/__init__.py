"""Read and write cubes, photos and tables. A format's library is imported when a file needs it."""

from hyperskin_lit.cubes.cube import Cube, same_wavelengths
from hyperskin_lit.cubes.folders import image_name, list_images
from hyperskin_lit.cubes.read import (
    coding_of,
    in_unit_range,
    is_band_folder,
    is_photo,
    list_cubes,
    read_cube,
    read_mask,
    read_unit,
    source_files,
)
from hyperskin_lit.cubes.tables import Row, read_table
from hyperskin_lit.cubes.write import FORMATS, write_cube, written_files

__all__ = [
    "FORMATS",
    "Cube",
    "Row",
    "coding_of",
    "image_name",
    "in_unit_range",
    "is_band_folder",
    "is_photo",
    "list_cubes",
    "list_images",
    "read_cube",
    "read_mask",
    "read_table",
    "read_unit",
    "same_wavelengths",
    "source_files",
    "write_cube",
    "written_files",
]
