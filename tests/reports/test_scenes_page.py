import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from experiments.manifold_videos import wandering, write_video
from hyperskin_lit.cli.main import main
from hyperskin_lit.reports import scenes_page
from tests.reports.layout import assert_fits
from tests.reports.pointing import click

FRAMES = np.stack([*wandering(100, 2, 64)])
FRAMES[20:30], FRAMES[70], FRAMES[99] = 0, 0, FRAMES[60]
BRIGHTNESS = """async image => {
    await image.decode();
    const canvas = new OffscreenCanvas(1, 1).getContext('2d');
    canvas.drawImage(image, 0, 0, 1, 1);
    return canvas.getImageData(0, 0, 1, 1).data[0];
}"""


@pytest.fixture
def report(visit, tmp_path):
    def report(source=tmp_path / "a.mkv"):
        write_video(tmp_path / "a.mkv", FRAMES, "ffv1", "bgr0")
        assert main(["manifold", str(source), "--out", str(tmp_path / "out"), "--clusters", "2"]) == 0
        return visit(tmp_path / "out/report.html")

    return report


def shown(page):
    return [page.locator(f"#{part}").inner_text() for part in ("number", "name", "verdict")]


def test_a_click_and_the_arrow_keys_show_a_frame_with_its_verdict(report):
    page = report()
    click(page.locator("#timeline"), 0.205, 0.5)
    assert shown(page) == ["Frame 20", "0:00.80", "Uninformative: blank"]
    assert page.locator("#picture").evaluate(BRIGHTNESS) == 0
    page.keyboard.press("ArrowLeft")
    assert shown(page)[:2] == ["Frame 19", "0:00.76"]
    assert page.locator("#picture").evaluate(BRIGHTNESS) > 30
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    assert shown(page) == ["Frame 99", "0:03.96", "Informative, scene 1, a duplicate of frame 60"]
    page.get_by_role("button", name="Previous").click()
    expect(page.locator("#timeline")).to_have_attribute("aria-valuenow", "98")
    page.locator("#keys button").last.click()
    assert shown(page)[2] == "Informative, scene 1, key frame"


def test_the_page_opens_with_the_result_and_lists_every_stretch(report):
    page = report()
    expect(page.locator("h1 + p")).to_contain_text("100 frames: 11 uninformative")
    assert "eigenvalue" not in page.locator("body").inner_text()
    expect(page.locator("#duplicates img").first).to_be_hidden()
    expect(page.locator(".choices button")).to_have_text(["20 to 29 0:00.80 to 0:01.16", "70 0:02.80"])
    expect(page.locator("link[rel=icon]")).to_have_attribute("href", "data:,")


def test_a_long_video_keeps_some_frames_and_the_start_of_each_stretch(report, monkeypatch):
    monkeypatch.setattr(scenes_page, "VIEWER_BYTES", 10_000)
    page = report()
    expect(page.locator("body")).to_contain_text("this page holds one frame in")
    assert page.evaluate("stops.length") < 60
    page.locator(".choices button").last.click()
    assert shown(page)[0] == "Frame 70"


def test_long_names_stay_text_and_fit_a_phone(report, tmp_path):
    (tmp_path / "in").mkdir()
    name = "<!--<script>&amp;" + "long" * 20
    for index, frame in enumerate(FRAMES[::5]):
        Image.fromarray(frame).save(tmp_path / f"in/{name}{index}.png")
    page = report(tmp_path / "in")
    assert shown(page)[1] == f"{name}0.png"
    assert_fits(page)
    expect(page.locator(".chart circle")).to_have_count(2 * 20)
