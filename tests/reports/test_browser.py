import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hyperskin_lit.cli.main import main
from tests.reports.layout import assert_fits
from tests.reports.pointing import click
from tests.reports.stored import AWKWARD, VIS_NIR, ramp, write_curves, write_page, write_run

GREY = "canvas => canvas.getContext('2d').getImageData(canvas.width - 1, 0, 1, 1).data[0]"


def test_the_slider_and_a_click_show_the_cubes_values(visit, tmp_path):
    examples = [ramp(f"p{n}", error) for n, error in enumerate((0.02, 0.01, 0.01, 0.01, 0.1))]
    page = visit(write_page(tmp_path, examples, VIS_NIR))
    expect(page.locator("#place")).to_have_text("550 nm")
    expect(page.locator("#band")).to_have_attribute("aria-valuetext", "550 nanometres")
    truth = page.locator("canvas").first
    before = truth.evaluate(GREY)

    page.locator("#band").press("End")
    expect(page.locator("#place")).to_have_text("1000 nm")
    assert truth.evaluate(GREY) > before + 40

    click(page.locator(".frame").first, 0.98, 0.55)
    expect(page.locator("#spectra")).to_contain_text("row 6, column 15")
    expect(page.locator("#pixel")).to_contain_text("true 0.800, reconstructed 0.820")
    expect(page.locator("#spectra polyline")).to_have_count(2)

    click(page.locator(".frame").last, 0.02, 0.02)
    expect(page.locator("#pixel")).to_contain_text("Not scored")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#spectra")).to_contain_text("row 1, column 0")

    page.keyboard.press("Enter")
    page.locator("#people").get_by_role("link", name="view").first.click()
    expect(page.locator(".choices [aria-pressed=true]")).to_contain_text("p4")
    expect(page.locator(".choices [aria-pressed=true]")).to_be_focused()
    expect(page.locator(".frame").first).to_be_in_viewport()
    expect(page.locator("#pixel")).to_contain_text("row 1, column 0")
    expect(page.locator("#pins button")).to_have_text(["row 1, column 0 \N{MULTIPLICATION SIGN}"])
    click(page.locator(".frame").first, 0.98, 0.55)
    expect(page.locator("#pixel")).to_contain_text("true 0.800, reconstructed 0.900")
    expect(page.locator("#spectra polyline")).to_have_count(4)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth === 16)")


def test_an_overfitted_run_says_so_and_lists_the_worst_first(visit, tmp_path):
    write_curves(tmp_path, "direct", (4, 3, 2, 1), (0.3, 0.2, 0.25, 0.28))
    examples = [ramp(f"p{n}", error) for n, error in enumerate((0.01, 0.04, 0.02, 0.03, 0.05))]
    page = visit(write_page(tmp_path, examples, VIS_NIR))
    expect(page.locator("main > .note").last).to_contain_text("The direct stage overfitted.")
    expect(page.locator("#training polyline")).to_have_count(2)
    first, lowest, _, last = (dot.bounding_box()["y"] for dot in page.locator("#training circle").all())
    assert first < last < lowest - 50

    ranks = ["worst", "2nd worst", "3rd worst", "3 of 5 are worse", "4 of 5 are worse"]
    expect(page.locator(".choices em")).to_have_text(ranks)
    expect(page.locator(".choices [aria-pressed=true]")).to_contain_text("p0")
    people = page.locator("#people table").first
    expect(people.locator("summary")).to_contain_text(["p4", "p1", "p3", "p2", "p0"])
    for table in (people, page.locator("#tones table")):
        expect(table.locator(".part").first).to_be_hidden()
        table.locator("summary").first.press("Enter")
        expect(table.locator(".part").first).to_be_visible()
    assert_fits(page)


@pytest.mark.parametrize(
    ("shape", "wavelengths", "last", "reason"),
    [
        ({"bands": 31, "channels": 3, "masked": False}, VIS_NIR[:31], "700 nm", "no mask"),
        ({"bands": 1, "channels": 1}, None, "0", "the wavelengths are unknown"),
        ({"bands": 3, "size": (600, 9)}, [1700.5, 1600, 1500], "1700.5 nm", "do not cover"),
    ],
)
def test_other_data_is_shown_and_names_stay_text(visit, tmp_path, shape, wavelengths, last, reason):
    write_curves(tmp_path, "direct", [1], [])
    page = visit(write_page(tmp_path, [ramp(AWKWARD, 0, **shape)], wavelengths, AWKWARD))
    expect(page.locator("#pixel")).to_contain_text("SAM 0.0000")
    page.locator("#band").press("End")
    expect(page.locator("#place")).to_have_text(last)
    expect(page.locator("#tones")).to_contain_text(reason)
    expect(page.locator("#training")).to_contain_text("Training loss of the direct stage")
    for place in ("h1", "main > .note", ".choices", "#bands", "#training", "#people", "#result", "pre"):
        expect(page.locator(place)).to_contain_text(AWKWARD)
    assert_fits(page)


def test_the_comparison_draws_each_row_and_keeps_names_as_text(visit, tmp_path):
    for budget, sam in ((10, 0.2), (300, 0.1)):
        write_run(tmp_path / f"s/budget={budget}", sam, AWKWARD, seconds=budget, budget=budget)
    write_run(tmp_path / "s/old", 0.15, seconds=None)
    assert main(["report", f"{tmp_path}/s", "--out", f"{tmp_path}/out"]) == 0
    page = visit(tmp_path / "out/report.html")
    names = [f"{AWKWARD} (budget=300)", "net (old)", f"{AWKWARD} (budget=10)", "linear (baseline)"]
    expect(page.locator(".ranking th span")).to_have_text([f"{n}. {x}" for n, x in enumerate(names, 1)])
    time = page.locator(".chart").first
    expect(time.locator(".legend > span")).to_have_text(
        [AWKWARD, "Lowest SAM", *(f"{x}, no time" for x in names[1::2])]
    )
    best, quickest = (dot.bounding_box() for dot in time.locator("circle").all())
    assert best["x"] > quickest["x"]
    assert best["y"] > quickest["y"]
    assert_fits(page)


def test_a_comparison_links_to_each_run_even_after_both_are_moved(visit, tmp_path):
    folders = [f"a/s/model={model},seed={seed}" for model in ("x #1%", "y") for seed in (0, 1)]
    for n, folder in enumerate(folders):
        write_page(tmp_path / folder, [ramp("p", 0.01, bands=3)], None, folder)
        write_run(tmp_path / folder, 0.1 + n / 100, "xy"[n // 2], seed=n % 2)
    assert main(["report", f"{tmp_path}/a/s", "--out", f"{tmp_path}/a/out"]) == 0
    page = visit((tmp_path / "a").rename(tmp_path / "b") / "out/report.html")
    expect(page.get_by_role("link")).to_have_text(["seed 0", "seed 1"] * 2)
    for n, folder in enumerate(folders):
        page.get_by_role("link").nth(n).click()
        expect(page.locator("h1")).to_have_text(folder)
        page.go_back()
    assert_fits(page)


def test_a_run_of_version_0_2_0_is_named_by_its_folder_of_data_and_linked(visit, tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "released/0.2.0/finished", tmp_path / "old")
    assert main(["report", str(run), "--out", f"{tmp_path}/out"]) == 0
    page = visit(tmp_path / "out/report.html")
    expect(page.locator("section")).to_contain_text("Data: set.")
    page.get_by_role("link", name="seed 0").click()
    expect(page).to_have_url((run / "report.html").as_uri())
