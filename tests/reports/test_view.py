import csv

import numpy as np
import pytest
import tifffile
from matplotlib.figure import Figure
from playwright.sync_api import expect

from hyperskin_lit import plot_spectra, view
from hyperskin_lit.cli.main import main
from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.errors import ConfigError
from tests.reports.layout import assert_fits
from tests.reports.pointing import click, drag

NM = np.arange(400.0, 1001, 10)
ODD_NAME = "<b>x&amp; {{ 7 }} 'y'"


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def page_of(folder, cube, *options, name="cube.mat"):
    write_cube(folder / name, cube)
    assert main(["view", str(folder / name), "--out", f"{folder}/page.html", *options]) == 0
    return folder / "page.html"


def saved(page):
    """Return the columns of the saved CSV by heading."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    columns = zip(*csv.reader(download.value.path().read_text().splitlines()), strict=True)
    return {name: np.array([cell or "nan" for cell in cells], np.float32) for name, *cells in columns}


def test_pinned_pixels_and_a_box_are_saved_with_the_cubes_true_values(visit, tmp_path):
    data = noise(12, 20, 61)
    page = visit(page_of(tmp_path, Cube(data, NM), name=f"{ODD_NAME}.mat"))
    expect(page.locator("#place")).to_have_text("550 nm")
    expect(page.locator("h1")).to_have_text(ODD_NAME)
    frame = page.locator(".frame").first
    for row, column in ((2, 17), (11, 0)):
        click(frame, (column + 0.5) / 20, (row + 0.5) / 12)
        page.get_by_role("button", name="Pin", exact=True).click()
    drag(frame, (8.5 / 20, 6.5 / 12), (3.5 / 20, 4.5 / 12))
    table = saved(page)
    assert list(table) == ["wavelength_nm", "row 2 column 17", "row 11 column 0", "rows 4-6 columns 3-8"]
    np.testing.assert_array_equal(list(table.values())[:3], [NM, data[2, 17], data[11, 0]])
    np.testing.assert_allclose(table["rows 4-6 columns 3-8"], data[4:7, 3:9].mean((0, 1)), rtol=1e-6)


def test_it_works_by_keyboard_on_a_narrow_dark_screen_and_shows_the_uncertainty(visit, tmp_path):
    (tmp_path / "uncertainty").mkdir()
    tifffile.imwrite(tmp_path / "uncertainty/cube.tif", np.arange(24, dtype=np.float32).reshape(4, 6) / 100)
    page = visit(page_of(tmp_path, Cube(noise(4, 6, 61), NM)))
    expect(page.locator("#pixel")).to_contain_text("Uncertainty 0.1500 rad")
    assert_fits(page)
    for key in ("Tab", "ArrowLeft", "Enter", "ArrowUp", "Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#pixel")).to_contain_text("Uncertainty 0.0850 rad")
    page.get_by_role("button", name="Unpin row 2, column 2").press("Enter")
    expect(page.locator("#pins button")).to_contain_text(["row 1, columns 2-3"])
    page.get_by_label("Wavelength", exact=True).press("ArrowRight")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "560 nanometres")
    assert page.get_by_role("slider").bounding_box()["width"] > 300


def test_no_data_is_left_out_and_unordered_bands_are_sorted(visit, tmp_path):
    data = noise(3, 4, 5) * 4000 - 100
    data[0, 0, 2] = data[..., 4] = np.nan
    page = visit(page_of(tmp_path, Cube(data, NM[[4, 0, 1, 2, 3]])))
    expect(page.locator("#spectra polyline")).to_have_count(2)
    click(page.locator(".frame").first, 0.1, 0.1)
    page.locator("#pin").click()
    page.get_by_label("Width").fill("2")
    page.get_by_label("Width").press("Enter")
    _, pixel, box = saved(page).values()
    np.testing.assert_array_equal(pixel, data[0, 0, [1, 2, 3, 4, 0]])
    assert box[1] == data[0, 1, 2]


def test_a_cube_too_large_for_its_page_keeps_true_values_and_places(visit, tmp_path):
    data = noise(90, 120, 61)
    html = view(Cube(data, None), crop=(10, 20, 70, 100)).html(most_bytes=300_000)
    assert len(html) < 400_000
    assert "every pixel. <" in html
    (tmp_path / "page.html").write_text(html, encoding="utf-8")
    page = visit(tmp_path / "page.html")
    expect(page.locator("#place")).to_have_text("15")
    expect(page.locator("#viewer")).to_contain_text("one pixel in 3 each way")
    click(page.locator(".frame").first, 0.99, 0.02)
    np.testing.assert_array_equal(saved(page)["row 11 column 117"], data[11, 117])


def test_a_notebook_shows_the_viewer(visit, tmp_path):
    (tmp_path / "page.html").write_text(Cube(noise(5, 7, 61), NM)._repr_html_(), encoding="utf-8")
    expect(visit(tmp_path / "page.html").frame_locator("iframe").locator("polyline")).to_have_count(1)


def test_only_its_own_page_is_replaced(tmp_path, capsys):
    page = page_of(tmp_path, Cube(noise(2, 3, 5), None))
    command = ["view", f"{tmp_path}/cube.mat", "--out", str(page)]
    assert main(command) == 0
    page.write_text("mine")
    assert (main(command), page.read_text()) == (1, "mine")
    assert main([*command, "--overwrite"]) == 0
    assert main([*command[:3], command[1], "--overwrite"]) == 1
    assert "ends in .html" in capsys.readouterr().err


def test_spectra_are_plotted_in_one_call():
    cube = Cube(noise(4, 6, 61), NM[::-1])
    cube.data[0, 0] = np.nan
    pixel, box = plot_spectra(cube, (1, 5), (0, 0, 2, 3), axes=Figure().subplots()).lines
    np.testing.assert_array_equal(pixel.get_xydata().T, [NM, cube.data[1, 5, ::-1]])
    np.testing.assert_allclose(box.get_ydata(), np.nanmean(cube.data[:2, :3, ::-1], (0, 1)), rtol=1e-6)
    assert box.get_label() == "rows 0-1, columns 0-2"
    for place in ((5, 1), (-1, 0), (0, 0, 0, 1), (1,)):
        with pytest.raises(ConfigError, match="row"):
            plot_spectra(cube, place)


def test_the_page_of_maps_fits_a_phone_and_keeps_names_as_text(visit, tmp_path):
    write_cube(tmp_path / f"{ODD_NAME}.mat", Cube(noise(4, 6, 61), NM))
    assert main(["maps", str(tmp_path), "--out", f"{tmp_path}/out"]) == 0
    page = visit(tmp_path / "out/report.html")
    assert_fits(page)
    page.get_by_role("link", name="maps").click()
    expect(page.locator(":target h2")).to_have_text(ODD_NAME)
