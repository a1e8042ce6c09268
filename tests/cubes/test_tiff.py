"""TIFF stacks: their layouts, axes and wavelengths."""

import numpy as np
import pytest
import tifffile

from hyperskin_lit.cubes import read_cube
from hyperskin_lit.errors import FileError
from tests.cubes.samples import DATA, NM, check


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ((2, 0, 1), {}),
        ((2, 0, 1), {"metadata": None, "byteorder": ">"}),
        ((2, 0, 1), {"imagej": True}),
        ((2, 0, 1), {"ome": True, "bigtiff": True}),
        ((2, 0, 1), {"planarconfig": "separate", "tile": (16, 16)}),
        ((0, 1, 2), {"planarconfig": "contig", "compression": "lzw"}),
    ],
)
def test_tiff_layouts(tmp_path, axes, options):
    tifffile.imwrite(tmp_path / "a.tif", DATA.transpose(axes), photometric="minisblack", **options)
    check(read_cube(tmp_path / "a.tif"), None)


def test_tiff_written_page_by_page_with_previews(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(np.zeros((9, 11, 3), np.uint8))
        for band in DATA.transpose(2, 0, 1):
            file.write(band)
        file.write(DATA[::2, ::2, 0], subfiletype=1)
    check(read_cube(tmp_path / "a.tif"), None)
    tifffile.imwrite(tmp_path / "a.tif", DATA[1:, :, 0], append=True)
    with pytest.raises(FileError, match="different sizes"):
        read_cube(tmp_path / "a.tif")


def test_tiff_band_axis_and_gdal_wavelengths(tmp_path):
    items = "".join(f'<Item name="wavelength" sample="{i}">{nm}</Item>' for i, nm in enumerate(NM))
    tag = (42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>", True)
    tifffile.imwrite(tmp_path / "a.tif", DATA, extratags=[tag])
    check(read_cube(tmp_path / "a.tif", band_axis=2))


@pytest.mark.parametrize("axes", ["YXC", "CYX", "YCX", "CXY", "ZYX"])
def test_tiff_axes_that_the_file_states(tmp_path, axes):
    stored = DATA.transpose(["YXC".index(axis) for axis in axes.replace("Z", "C")])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="minisblack", metadata={"axes": axes})
    check(read_cube(tmp_path / "a.tif"), None)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "metadata": {"Labels": [f"band {i}: {nm:g}nm" for i, nm in enumerate(NM)]}},
        {"imagej": True, "metadata": {"axes": "ZYX", "Labels": [f"{nm:.2f}" for nm in NM]}},
        {"ome": True, "metadata": {"axes": "CYX", "Channel": {"Name": [f"{nm:g} nm" for nm in NM]}}},
        {"ome": True, "metadata": {"axes": "CYX", "Channel": {"EmissionWavelength": NM.tolist()}}},
        {
            "ome": True,
            "metadata": {
                "axes": "CYX",
                "Channel": {
                    "EmissionWavelength": (NM * 10).tolist(),
                    "EmissionWavelengthUnit": ["Å"] * len(NM),
                },
            },
        },
        {"metadata": {"wavelength": (NM / 1000).tolist()}},
    ],
)
def test_tiff_wavelengths_in_labels(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", DATA.transpose(2, 0, 1), **options)
    check(read_cube(tmp_path / "a.tif"))


@pytest.mark.parametrize(
    "options",
    [{"imagej": True, "metadata": {"axes": "TCYX"}}, {"ome": True, "metadata": {"axes": "ZCYX"}}, {}],
)
def test_a_series_of_cubes_is_not_more_bands(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([DATA.transpose(2, 0, 1)] * 2), **options)
    with pytest.raises(FileError, match="several images: it is 2 x 5 x 9 x 11"):
        read_cube(tmp_path / "a.tif")
