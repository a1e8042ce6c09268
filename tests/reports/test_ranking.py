import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from hyperskin_lit.cli.main import main
from hyperskin_lit.reports.runs import read_run
from tests.reports.stored import write_run


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name="ranking"):
    with Path(f"out/{name}.csv").open(encoding="utf-8", newline="") as file:
        return {row["model"]: row for row in csv.DictReader(file)}


def ranked(*runs):
    assert main(["report", *runs, "--out", "out"]) == 0
    return table()


def test_a_sweep_is_ranked_with_its_seeds_pooled(capsys):
    for model, sam, seeds in (("slow", 0.2, 3), ("good", 0.1, 2)):
        for seed in range(seeds):
            write_run(
                Path(f"s/model={model},seed={seed}"), sam + seed / 500, model, 10 + 10 * seed, seed=seed
            )
    (write_run(Path("s/model=good,seed=2"), 0.1) / "metrics.json").unlink()
    rows = ranked("s", "s/model=slow,seed=0")
    assert [(name, row["rank"], row["runs"], row["training_seconds"]) for name, row in rows.items()] == [
        ("model=good", "1", "2", "15.0"),
        ("model=slow", "2", "3", "20.0"),
        ("linear (baseline)", "3", "1", "n/a"),
    ]
    low, mean, high = (
        float(rows["model=slow"][key]) for key in ("interval_low", "difference", "interval_high")
    )
    assert mean == pytest.approx(0.101)
    assert 0 < low < mean < high
    assert "left out: model=good,seed=2" in capsys.readouterr().err


def test_verdicts_rest_on_the_paired_interval_and_count_the_seeds():
    for model, sams in {"best": (0.1, 0.102), "near": (0.098, 0.106), "behind": (0.105, 0.107)}.items():
        for seed, sam in enumerate(sams):
            write_run(Path(f"s/model={model},seed={seed}"), sam, model, seed=seed)
    best, near, behind, _ = ranked("s").values()
    assert [row["verdict"] for row in (best, near, behind)] == ["lowest SAM", "not significant", "worse"]
    assert float(behind["sam_low"]) < float(best["sam_high"])
    page, markdown = (Path("out", name).read_text("utf-8") for name in ("report.html", "ranking.md"))
    for text in (page, markdown):
        assert "model=best and model=near do not differ significantly." in text
        assert "This rests on 2 seeds of each." in text
    assert "model=best is significantly better than model=behind." in page
    assert "This rests on 2 seeds against 1." in page
    gap = f"{float(behind['interval_low']):+.5f} to {float(behind['interval_high']):+.5f}"
    assert f"{gap}, excludes zero" in page


def test_the_interval_of_one_run_is_students():
    angles = read_run(write_run(Path("a"), 0.1)).scores["sam"]
    row = ranked("a")["net (a)"]
    expected = stats.ttest_1samp(angles, 0).confidence_interval()
    assert (float(row["sam_low"]), float(row["sam_high"])) == pytest.approx(tuple(expected), abs=3e-4)


def test_a_repeated_seed_is_not_pooled_and_a_baseline_is_not_repeated():
    for name in ("x/run", "y/run"):
        write_run(Path(name), 0.1)
    write_run(Path("x/floor"), 0.3, "linear")
    assert list(ranked("x", "y")) == ["net (x/run)", "net (y/run)", "linear (x/floor)"]


def test_runs_on_other_data_are_ranked_apart(capsys):
    write_run(Path("s/a"), 0.2)
    write_run(Path("s/b"), 0.1, scored="other files", data="other training")
    write_run(Path("s/c"), 0.15, "past")
    write_run(Path("s/stranger"), 0.05, scored=None)
    assert list(ranked("s")) == ["past (c)", "net (a)", "linear (baseline)"]
    assert [next(iter(table(f"ranking_{n}"))) for n in (2, 3)] == ["net (b)", "net (stranger)"]
    written = [Path("out", name).read_text() for name in ("report.html", "ranking.md", "ranking.tex")]
    assert all("3 different sets of images" in text for text in (capsys.readouterr().err, *written))


def write_fold(model, fold, sam, **settings):
    folder = Path(f"s/data.fold={fold},model={model}")
    settings = {"first": 6 * fold, "scored": f"fold {fold}", "data.fold": fold, "data.folds": 3} | settings
    return write_run(folder, sam, model, 10 + fold, data=f"all but {fold}", **settings)


def test_folds_are_one_row_with_a_paired_interval():
    levels = {"good": (0.1, 0.3, 0.5), "bad": (0.12, 0.31, 0.53)}
    angles = {
        model: np.concatenate(
            [read_run(write_fold(model, *fold, linear=0.6)).scores["sam"] for fold in enumerate(sams)]
        )
        for model, sams in levels.items()
    }
    rows = ranked("s")
    assert sorted(rows) == ["linear (baseline)", "model=bad", "model=good"]
    assert not Path("out/ranking_2.csv").exists()
    bad, expected = rows["model=bad"], stats.ttest_rel(angles["bad"], angles["good"]).confidence_interval()
    assert (float(bad["interval_low"]), float(bad["interval_high"])) == pytest.approx(expected, abs=2e-4)
    assert (float(bad["sam"]), bad["training_seconds"]) == (pytest.approx(0.32), "11.0")
    assert all(text in bad["caption"] for text in ("3 of 3 folds", "images: 18"))


def test_a_model_that_lacks_a_fold_is_ranked_apart():
    for model, folds in (("whole", 3), ("short", 2)):
        for fold in range(folds):
            write_fold(model, fold, 0.1)
    assert "2 of 3 folds" in ranked("s")["model=short"]["caption"]
    assert "model=whole" in table("ranking_2")


def test_folds_on_one_test_split_count_as_seeds():
    for fold in range(3):
        write_fold("net", fold, 0.1 + fold / 100, first=0, scored="test")
    row = ranked("s")["model=net"]
    assert (row["runs"], float(row["seed_std"])) == ("3", pytest.approx(0.01))
    assert "test=false" in row["caption"]


def test_runs_with_other_inputs_and_one_truth_are_ranked_together():
    write_run(Path("s/850"), 0.2, scored="a", truth="cubes", camera="850 nm", infrared=850)
    write_run(Path("s/960"), 0.1, scored="b", truth="cubes", camera="960 nm", infrared=960, linear=0.25)
    write_run(Path("s/older"), 0.15, scored="a", camera="850 nm")
    write_run(Path("s/other"), 0.15, scored="c", truth="other cubes")
    rows = ranked("s")
    assert list(rows)[:4] == ["net (960)", "net (older)", "net (850)", "linear (baseline of 960)"]
    assert float(rows["net (850)"]["difference"]) == pytest.approx(0.1)
    assert "their inputs differ" in rows["net (850)"]["caption"]
    assert "net (other)" in table("ranking_2")


def test_the_user_chooses_the_columns_of_the_latex(capsys):
    write_run(Path("a"), 0.1)
    assert main(["report", "a", "--out", "out", "--latex-columns", "psnr, model,rank"]) == 0
    latex = Path("out/ranking.tex").read_text()
    assert all(row in latex for row in (r"PSNR (dB) & Model & Rank \\", r"30.00 & net (a) & 1 \\", "{lll}"))
    assert main(["report", "a", "--out", "out", "--latex-columns", "model,sma"]) == 1
    assert "no column 'sma'. Choose from rank, model, sam, verdict" in capsys.readouterr().err
    assert Path("out/ranking.tex").read_text() == latex


def test_the_figures_are_pdf_files_with_embedded_fonts_whatever_the_names():
    write_run(Path(r"_$\x_$ 肌"), 0.1)
    ranked(".")
    for name in ("time", "bands"):
        content = Path(f"out/ranking_{name}.pdf").read_bytes()
        assert content.startswith(b"%PDF")
        assert b"/FontFile2" in content
        assert b"/Type3" not in content


def test_a_report_replaces_its_own_files_and_no_others(capsys):
    write_run(Path("s/a"), 0.2, **{"data.name": "hyperskin", "data.root": "data/cave"})
    write_run(Path("s/b"), 0.1, scored="other files")
    ranked("s")
    assert "Data: cave." in ranked("s/a")["net (a)"]["caption"]
    assert not Path("out/ranking_2.csv").exists()
    for name in ("report.html", "ranking.csv", "ranking_time.pdf"):
        Path("out", name).write_text("mine")
        assert main(["report", "s/a", "--out", "out"]) == 1
        assert "--overwrite" in capsys.readouterr().err
        assert Path("out", name).read_text() == "mine"
        assert main(["report", "s/a", "--out", "out", "--overwrite"]) == 0
        assert Path("out", name).read_bytes() != b"mine"


def test_names_stay_text():
    write_run(Path(r"=net_1 & <b>\input{x}"), 0.1, **{"data.name": "50%"})
    assert r"'=net_1 & <b>\input{x}" in ranked(".")
    latex = Path("out/ranking.tex").read_text()
    assert r"=net\_1 \& \textless{}b\textgreater{}\textbackslash{}input\{x\}" in latex
    assert r"Data: 50\%" in latex
    assert r"<b>\input" not in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("metrics.json", "{", "a/metrics.json cannot be read (Expecting"),
        ("metrics.json", "[1]", "a/metrics.json cannot be read"),
        ("metrics.json", "{}", "no scores of a test or validation split"),
        ("metrics.json", None, "a is unfinished"),
        ("per_image.csv", None, "a/per_image.csv cannot be read (No such file"),
        ("per_image.csv", "name,subject,camera,sam\ni,p,,0.1\n", "not one for each image"),
        ("per_image.csv", "name,subject,camera\n" + "i,p,\n" * 6, "an image has no sam"),
        ("per_image_linear.csv", "x\n" * 7, "per_image_linear.csv cannot be read (it lacks 'name')"),
        ("run.json", '{"seconds": "long"}', "a/run.json cannot be read"),
        ("run.json", '{"format_version": 3}', "Upgrade"),
    ],
)
def test_a_damaged_run_gets_one_message(file, content, message, capsys):
    path = write_run(Path("a"), 0.1) / file
    path.unlink() if content is None else path.write_text(content)
    assert main(["report", "a", "--out", "out"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("run", "out", "message"),
    [
        ("b", "out", "b does not exist"),
        ("a/run.json", "out", "a/run.json is not a folder"),
        ("empty", "out", "empty holds no metrics.json"),
        ("a", "a", "own report.html would be lost"),
        ("a", "a/run.json", "a/run.json cannot be a folder"),
    ],
)
def test_a_wrong_path_gets_one_message(run, out, message, capsys):
    write_run(Path("a"), 0.1)
    Path("empty").mkdir()
    assert main(["report", run, "--out", out]) == 1
    assert message in capsys.readouterr().err


def test_help_loads_no_heavy_library():
    code = "import sys, hyperskin_lit.cli.main as m; m._parser(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
