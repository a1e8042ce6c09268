import json
import re

import pytest
import torch

from hyperskin_lit.metrics import ImageInfo, score_image
from hyperskin_lit.reports import Example, shrink
from hyperskin_lit.reports.charts import band_chart, exact_note
from hyperskin_lit.reports.curves import read_curve
from hyperskin_lit.reports.learning import learning
from hyperskin_lit.reports.previews import previews
from hyperskin_lit.reports.selection import PICTURED_PEOPLE, WORST_IMAGES, Selector
from hyperskin_lit.system import ranks
from tests.reports.stored import VIS_NIR, ramp, write_curves, write_page

MOST_SHOWN = PICTURED_PEOPLE + WORST_IMAGES


def scored(errors):
    """Return an example and its score for each error. Each person has two."""
    examples = [ramp(f"i{n:02}", error, bands=3) for n, error in enumerate(errors)]
    infos = [ImageInfo(example.name, f"p{n // 2}", "") for n, example in enumerate(examples)]
    return examples, [
        score_image(x.predicted, x.truth, x.mask, i) for x, i in zip(examples, infos, strict=True)
    ]


def test_only_the_first_people_and_the_worst_images_are_ever_held():
    examples, scores = scored(torch.linspace(0.01, 0.2, 20))
    selector = Selector([score.info for score in scores], None)
    for example, score in zip(examples, scores, strict=True):
        selector.add(example, score)
        assert len(selector.examples) <= MOST_SHOWN
    selection = selector.selection(scores)
    assert [info.name for info in selection.first] == ["i00", "i02", "i04"]
    assert [info.name for info in selection.worst] == ["i19", "i18", "i17"]
    assert selection.examples.keys() == {*selection.first, *selection.worst}


def test_processes_agree_on_the_worst_even_among_equals(monkeypatch):
    examples, scores = scored([0.01] * 7 + [0.1] * 5)
    selectors = [Selector([score.info for score in scores], None) for _ in range(3)]
    for n in reversed(range(len(scores))):
        selectors[n % 2].add(examples[n], scores[n])
    monkeypatch.setattr(ranks, "gathered", lambda _: [(x.examples, x.tones) for x in selectors])
    *_, selection = [selector.selection(scores) for selector in selectors]
    assert [info.name for info in selection.worst] == ["i07", "i08", "i09"]
    assert (len(selection.examples), len(selection.tones)) == (MOST_SHOWN, 6)


def test_even_noise_leaves_a_report_under_20_mb():
    torch.manual_seed(0)
    msi, predicted, truth = (torch.rand(n, 256, 256) for n in (4, 61, 61))
    data = previews([shrink(Example("a", msi, predicted, truth, None))], VIS_NIR)
    assert data["images"][0]["shape"] == [61, 128, 128]
    assert MOST_SHOWN * len(json.dumps(data)) < 19.5e6  # The rest of a page is about 0.1 MB.


def test_the_page_holds_everything_and_takes_nan_outside_the_mask(tmp_path):
    example = ramp("a", 0.1)
    example.truth[:, 0], example.predicted[:, 1] = torch.nan, torch.inf
    page = write_page(tmp_path, [example], VIS_NIR, "Synthetic").read_text(encoding="utf-8")
    data = re.search('id="previews">(.*?)</script>', page)[1]
    json.dumps(json.loads(data), allow_nan=False)
    assert {link[0] for link in re.findall(r'(?:src|href)="(?!data:)([^"]*)"', page)} == {"#"}
    assert page.index('"note">Synthetic') < page.index("<table")
    assert page.count(">20.00</td>") == 8
    assert 'id="training"' not in page


@pytest.mark.parametrize(
    ("errors", "baseline", "opening"),
    [
        ((0.01, 0.011, 0.012), 0.03, "model is significantly better than the linear baseline."),
        ((0.05, 0.051, 0.052), 0.03, "model is significantly worse than the linear baseline."),
        ((0.01, 0.03, 0.04), 0.03, "model and the linear baseline do not differ significantly."),
        ((0.01,), 0.03, "One person or scene cannot show whether model is better than the linear baseline."),
        ((0.01,), None, "No baseline was scored"),
    ],
)
def test_the_page_opens_with_how_the_model_did_against_the_baseline(errors, baseline, opening, tmp_path):
    examples = [ramp(f"p{n}", error, bands=3) for n, error in enumerate(errors)]
    page = write_page(tmp_path, examples, None, baseline=baseline).read_text(encoding="utf-8")
    first = re.search("<section.*?</section>", page, re.S)[0]
    assert opening in first
    assert ("The baseline is <code>linear" in first) == ("1 seed of each" in first) == bool(baseline)


@pytest.mark.parametrize(
    ("masks", "caption"),
    [
        ((True, True), "Every score is of the pixels inside the image's mask."),
        ((True, False), "1 of the 2 images are scored inside a mask"),
        ((False, False), "These images have no masks"),
    ],
)
def test_the_caption_says_which_pixels_were_scored(masks, caption, tmp_path):
    examples = [ramp(f"p{n}", 0.01, bands=3, masked=masked) for n, masked in enumerate(masks)]
    assert caption in write_page(tmp_path, examples, None).read_text(encoding="utf-8")


def test_a_band_that_is_an_input_leaves_a_gap_in_psnr_and_is_explained():
    models = {"a": {"wavelengths": [950, 960, 970], "rmse": [0.01, 1e-6, 0.01], "psnr": [40, 100, 40]}}
    assert band_chart(models, "psnr")["series"][0]["line"] == [(950, 40), (960, None), (970, 40)]
    assert band_chart(models, "rmse")["series"][0]["line"][1] == (960, 1e-6)
    assert "no error at 960 nm" in exact_note(models)
    assert exact_note({"a": {"wavelengths": None, "rmse": [0.01, 0.002, 0.01]}}) == ""


@pytest.mark.parametrize(
    ("losses", "angles", "keeps_best", "finding"),
    [
        ((3, 2, 1), (0.3, 0.2, 0.25), False, "lowest at step 20, at 0.2000, and rose to 0.2500"),
        ((3, 2, 1), (0.3, 0.2, 0.25), True, "kept the best weights"),
        ((3, 2, 4), (0.3, 0.2, 0.25), False, "training was unstable"),
        ((3, 2, 1), (0.3, 0.2, 0.205), False, "no sign of overfitting"),
        ((3, 2, 1), (0.3,), False, "validated once"),
        ((3, 2, 1), (), False, "not validated"),
    ],
)
def test_only_a_rise_against_a_falling_loss_is_overfitting(losses, angles, keeps_best, finding, tmp_path):
    write_curves(tmp_path, "a", losses, angles)
    found = learning(tmp_path, "a", keeps_best)
    assert finding in found.finding
    assert found.overfitted == (losses[-1] == 1 and 0.25 in angles)


def test_a_resumed_curve_replaces_lost_steps_and_skips_what_is_half_written(tmp_path):
    attempts = {0: "9,1\n8,2\n7,3\n", 2: "6,3\n5,4\nnan,5\n,\n4,6\n", 9: "", 10: "3,6\n2,7\n1,1"}
    for number, rows in attempts.items():
        (tmp_path / f"logs/a/version_{number}").mkdir(parents=True)
        (tmp_path / f"logs/a/version_{number}/metrics.csv").write_text(f"a/loss,step\n{rows}")
    assert read_curve(tmp_path, "a") == [(1, 9), (2, 8), (3, 6), (4, 5), (6, 3), (7, 2)]
    assert read_curve(tmp_path, "b") == []
