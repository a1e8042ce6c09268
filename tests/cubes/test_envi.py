"""ENVI pairs: their layouts, and their headers as cameras write them."""

import pytest
from spectral.io import envi

from hyperskin_lit.cubes import Cube, read_cube, write_cube
from hyperskin_lit.errors import FileError
from tests.cubes.samples import DATA, NM, check


@pytest.fixture
def header(tmp_path):
    write_cube(tmp_path / "a.hdr", Cube(DATA, NM))
    return tmp_path / "a.hdr"


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
@pytest.mark.parametrize("order", ["little", "big"])
def test_envi_layouts(tmp_path, interleave, order):
    metadata = {"wavelength": NM / 1000, "wavelength units": "Micrometers"}
    envi.save_image(str(tmp_path / "a.hdr"), DATA, interleave=interleave, byteorder=order, metadata=metadata)
    check(read_cube(tmp_path / "a.hdr"))
    check(read_cube(tmp_path / "a.img"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_envi_header_as_cameras_write_it(tmp_path, encoding):
    text = (
        "ENVI\r\n;bands = 3\r\nSamples = 11\r\nlines=9\r\nBands   = 5\r\nData Type = 4\r\n"
        "Interleave = BIP\r\n"
        "description = {20 °C,\r\nlines = 2}\r\nsensor type =\r\nheader offset = 3\r\n"
        "Wavelength =\r\n{\r\n400\r\n,450\r\n;gap\r\n,500, 550, 600,\r\n} \r\n"
    )
    (tmp_path / "a.HDR").write_bytes(text.encode(encoding))
    (tmp_path / "a").write_bytes(b"abc" + DATA.astype("<f4").tobytes())
    check(read_cube(tmp_path / "a.HDR"))
    check(read_cube(tmp_path / "a"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lines = 9", "lines = 900000000", "more than the limit"),
        ("lines = 9", "lines = 0", "has no image"),
        ("samples = 11", "samples = 8", "header is wrong"),
        ("interleave = bsq", "", "has no 'interleave'"),
        ("data type = 4", "data type = 7", "data type = 7"),
        ("400.0", "400,5", "6 wavelengths for 5 bands"),
        ("ENVI\n", "#?RADIANCE\n", "not an ENVI header"),
    ],
)
def test_wrong_envi_headers(header, old, new, message):
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(FileError, match=message):
        read_cube(header)


def test_envi_needs_exactly_one_data_file(header):
    data = header.with_suffix(".img").rename(header.with_suffix(".raw"))
    header.with_suffix(".dat").touch()
    with pytest.raises(FileError, match=r"a\.dat or a\.raw"):
        read_cube(header)
    data.rename(header.with_name("b.bil"))
    header.with_suffix(".dat").unlink()
    with pytest.raises(FileError, match="no data file"):
        read_cube(header)
    with pytest.raises(FileError, match="no ENVI header"):
        read_cube(header.with_name("b.bil"))
