import csv
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image, ImageFilter

from experiments.manifold_videos import scene_of, wandering, write_video
from hyperskin_lit.cli.main import main
from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.errors import FileError
from hyperskin_lit.manifold import open_frames, sources
from hyperskin_lit.manifold.tables import uninformative_files
from hyperskin_lit.manifold.video import ENOUGH_KEYS
from hyperskin_lit.manifold.view import View
from hyperskin_lit.system import progress

FRAMES = np.stack([*wandering(60, 3, 64)])
SCENES = [str(scene) for scene in scene_of(60, 3)]


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()


def run(source, *options):
    """Return the columns of both tables."""
    assert main(["manifold", str(source), "--out", "out", *options]) == 0
    columns = {}
    for name in ("frames", "details"):
        with open(f"out/{name}.csv", encoding="utf-8", newline="") as file:  # noqa: PTH123
            columns |= {column[0]: list(column[1:]) for column in zip(*csv.reader(file), strict=True)}
    return columns


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a: 100%d.mp4", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv444p"),
        ("a.mkv", "ffv1", "yuv422p10le"),
        ("a.mkv", "ffv1", "gray16le"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.ts", "mpeg2video", "yuv420p"),
    ],
)
def test_every_frame_of_a_video_gets_its_row(tmp_path, name, codec, pixels, capsys):
    write_video(tmp_path / name, FRAMES, codec, pixels)
    table = run(name)
    assert list(table)[:6] == ["frame", "cluster", "informative", "x1", "x2", "x3"]
    assert table["frame"] == [str(frame) for frame in range(60)]
    assert (table["cluster"], set(table["informative"])) == (SCENES, {"1"})
    assert table["name"][30] == ("" if name == "a.h264" else "0:01.20")
    assert [scene for scene, key in zip(SCENES, table["key"], strict=True) if key != "0"] == ["0", "1", "2"]
    said = capsys.readouterr()
    assert "3 clusters. Among the graph's" in said.out
    assert name not in said.err


def packets_of(path):
    """Return where each of a video's packets starts and ends, in the order in which frames are shown."""
    with av.open(path) as file:
        return [
            (x.pos, x.pos + x.size) for x in sorted((x for x in file.demux() if x.size), key=lambda x: x.pts)
        ]


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "lost", "named"),
    [
        ("a.mp4", "libx264", "yuv420p", [25], "25"),
        ("a.mp4", "libx264", "yuv420p", [7, 8, 9, 59], "7 to 9, 59"),
        ("a.avi", "mjpeg", "yuvj420p", [0, 30], "0, 30"),
        ("a.mov", "png", "rgb24", [41], "41"),
    ],
)
def test_frames_keep_their_numbers_after_a_damaged_one(tmp_path, name, codec, pixels, lost, named, capsys):
    write_video(tmp_path / name, FRAMES, codec, pixels)
    data = np.fromfile(name, np.uint8)
    for start, end in np.array(packets_of(name))[lost]:
        data[start:end] = 255
    data.tofile(name)
    table = run(name)
    assert table["frame"] == [str(frame) for frame in range(60) if frame not in lost]
    assert table["name"][table["frame"].index("50")] == "0:02.00"
    message = f"Of the 60 frames in {name}, {len(lost)} cannot be decoded: {named}."
    assert message in capsys.readouterr().err
    assert message in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.avi", "mpeg4", {}), ("a.mkv", "libx264", {}), ("a.mp4", "libx264", {"movflags": "faststart"})],
)
def test_a_video_that_is_cut_short_gives_both_counts(tmp_path, name, codec, options, capsys):
    write_video(tmp_path / name, FRAMES, codec, **options)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: packets_of(name)[11][0]])
    assert len(run(name)["frame"]) == 11
    assert "holds 11 of the 60 frames" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mp4", "a.ts"])
def test_reordered_frames_and_a_longer_sound_are_no_damage_and_a_jump_is_named(name):
    with av.open(name, "w") as file:
        video = file.add_stream("libx264", rate=25, width=64, height=64)
        sound = file.add_stream("mp2", rate=32000, layout="mono")
        for index, picture in enumerate(FRAMES[:30]):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = index + 20 * (index > 15)
            file.mux(video.encode(frame))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 128000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 32000, 0
        file.mux(video.encode() + sound.encode(silence) + sound.encode())
    frames = open_frames(name)
    assert [frames.number(index) for index, _ in enumerate([*frames])] == list(range(30))
    [loss] = frames.losses
    assert f"The clock of {name} jumps from 0:00." in loss


def test_new_frames_are_placed_onto_an_earlier_result(tmp_path, capsys):
    np.save("a.npy", FRAMES[::2])
    run("a.npy", "--clusters", "3")
    (tmp_path / "out").rename("saved")
    np.save("b.npy", [FRAMES[45], FRAMES[5], *wandering(1, 1, 64, seed=1)])
    table = run("b.npy", "--onto", "saved")
    assert (table["cluster"], table["informative"], table["key"]) == (["2", "0", "-2"], [*"111"], [*"110"])
    assert "1 far from every scene" in capsys.readouterr().out

    atlas = np.fromfile("saved/scenes.atlas", np.uint8)
    atlas[40_000:44_000] = 0
    atlas.tofile("saved/scenes.atlas")
    assert main(["manifold", "b.npy", "--onto", "saved", "--out", "out"]) == 1
    assert "scenes.atlas is missing or damaged" in capsys.readouterr().err


def test_the_table_names_the_files_to_leave_out(tmp_path):
    for name, frame in {"'a": 0 * FRAMES[0], "=b": 0 * FRAMES[0], "c": FRAMES[0], "d": FRAMES[30]}.items():
        Image.fromarray(frame).save(f"in/{name}.png")
    run("in")
    table = tmp_path / "out/frames.csv"
    assert uninformative_files(table) == ["'a.png", "=b.png"]
    table.write_text("Frame;Informative\n3;0\n0;1\n")
    assert uninformative_files(table) == ["d.png"]
    table.write_text("frame,informative\n3,no\n")
    with pytest.raises(FileError, match="line 2, has 'no' under"):
        uninformative_files(table)
    with pytest.raises(FileError, match=r"no details\.csv beside it"):
        uninformative_files(table.rename("frames.csv"))
    write_video(tmp_path / "a.mp4", FRAMES[:3])
    run("a.mp4")
    with pytest.raises(FileError, match="on a folder"):
        uninformative_files(table)


def test_a_turned_video_is_read_upright(tmp_path):
    with av.open(tmp_path / "a.mov", "w") as file:
        stream = file.add_stream("png", rate=25, width=64, height=32, pix_fmt="rgb24")
        stream.set_display_rotation(90)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(FRAMES[0, :32], "rgb24")) + stream.encode())
    [frame] = open_frames("a.mov")
    np.testing.assert_array_equal(frame, np.rot90(FRAMES[0, :32]))


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    with av.open(tmp_path / "a.mov", "w") as file:
        file.metadata["title"] = "cafe"
        stream = file.add_stream("png", rate=25, width=64, height=64, pix_fmt="rgb24")
        file.mux(stream.encode(av.VideoFrame.from_ndarray(FRAMES[0], "rgb24")) + stream.encode())
    (tmp_path / "b.mov").write_bytes((tmp_path / "a.mov").read_bytes().replace(b"cafe", b"caf\xe9"))
    assert open_frames("b.mov").count == 1


def test_a_long_title_card_is_not_taken_for_the_field(tmp_path):
    card = np.pad(np.full((500, 32, 32, 3), 200, np.uint8), ((0, 0), (16, 16), (16, 16), (0, 0)))
    write_video(tmp_path / "a.mp4", np.r_[card, FRAMES.repeat(10, axis=0)])
    video = open_frames("a.mp4")
    assert video.keys < ENOUGH_KEYS
    assert View.of(video.sample()).crop.tolist() == [[0, 1], [0, 1]]


def test_reading_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_INTERVAL_SECONDS", 0)
    np.save("a.npy", FRAMES)
    run("a.npy")
    assert "Reading frames: 30/60" in capsys.readouterr().err


def test_a_stack_is_read_whole_through_fresh_maps(monkeypatch):
    monkeypatch.setattr(sources, "MAPPED_BYTES", 50_000)
    np.save("a.npy", FRAMES)
    np.testing.assert_array_equal([*open_frames("a.npy")], FRAMES)
    assert (
        run("a.npy", "--similarity", "euclidean", "--temporal", "2", "--clusters", "3")["cluster"] == SCENES
    )


def test_a_folder_of_captures_shows_blur_duplicates_and_groups(tmp_path):
    for number, frame in enumerate(FRAMES[[0, 2, 4, 6, 20, 22, 24, 26, 40, 42, 44, 46]]):
        Image.fromarray(frame).resize((256, 256)).save(f"in/{number}.png")
    Image.open("in/9.png").save("in/=1+<b>.jpg", quality=85)
    Image.open("in/1.png").filter(ImageFilter.GaussianBlur(8)).save("in/blurred.png")
    Image.open("in/5.png").resize((512, 400)).save("in/large.bmp")
    (tmp_path / "in/notes.txt").write_text("Not an image.")
    table = run("in")
    assert table["name"] == [*(f"{n}.png" for n in range(12)), "'=1+<b>.jpg", "blurred.png", "large.bmp"]
    assert table["cluster"] == [*"000011112222", "2", "-1", "1"]
    assert table["duplicate_of"] == [*[""] * 12, "9", "", "5"]
    assert table["fault"][13] == "little detail"
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "=1+&lt;b&gt;.jpg" in page
    assert "=1+<b>" not in page
    assert "15 frames: 1 uninformative (1 little detail), 2 duplicates." in page
    assert page.count("<img") == page.count('src="data:image/jpeg;base64,')
    assert page.count('"tip"') == 2 * 15


def test_grey_16_bit_and_colour_images_and_cubes_mix(tmp_path):
    greys = FRAMES[::2, ..., 1]
    for number, grey in enumerate(greys):
        if number % 4 == 0:
            Image.fromarray(grey).save(f"in/{number}.png")
        elif number % 4 == 1:
            Image.fromarray(grey.astype(np.uint16) * 257).save(f"in/{number}.png")
        elif number % 4 == 2:
            Image.fromarray(grey).convert("RGBA").save(f"in/{number}.png")
        else:
            cube = (grey[..., None].repeat(31, axis=2) / 255) ** 2
            write_cube(tmp_path / f"in/{number}.mat", Cube(cube, np.linspace(400, 700, 31)))
    table = run("in", "--clusters", "3")
    assert table["cluster"] == SCENES[::2]
    np.save("a.npy", greys)
    assert table["detail"] == run("a.npy")["detail"]


def test_a_cube_of_raw_counts_does_not_black_out_the_photos_beside_it(tmp_path):
    for number, frame in enumerate(FRAMES[::2]):
        Image.fromarray(frame).save(f"in/{number}.png")
    counts = FRAMES[-1, ..., ::-1].repeat(2, axis=2).astype(float) ** 2
    write_cube(tmp_path / "in/30.mat", Cube(counts, np.linspace(420, 680, 6)))
    assert run("in", "--clusters", "3")["cluster"] == [*SCENES[::2], "2"]


def test_a_cubes_scale_and_missing_data_are_honoured_and_other_files_named(tmp_path, capsys):
    for number, frame in enumerate(FRAMES[::10]):
        scale = (1000, 60000)[number % 2]
        counts = ((frame[..., 1] / 255) ** 2 * scale).astype("<u2")
        counts[:, :8] = 65535
        np.stack([counts] * 5).tofile(f"in/{number}.bsq")
        (tmp_path / f"in/{number}.hdr").write_text(
            "ENVI\nsamples = 64\nlines = 64\nbands = 5\ndata type = 12\ninterleave = bsq\nbyte order = 0\n"
            f"reflectance scale factor = {scale}\ndata ignore value = 65535\n"
        )
    (tmp_path / "in/notes.txt").touch()
    found = np.array(run("in")["detail"], float)
    assert "Not read in in: notes.txt." in capsys.readouterr().err
    np.save("a.npy", FRAMES[::10, ..., 1] * (np.arange(64) >= 8))
    np.testing.assert_allclose(found, np.array(run("a.npy")["detail"], float), rtol=0.1)


def test_a_black_video_has_a_report(tmp_path):
    np.save("a.npy", 0 * FRAMES[:4])
    assert run("a.npy")["fault"] == ["blank"] * 4
    assert "0 clusters. No frame is informative." in (tmp_path / "out/report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.mp4", "absent.mp4 does not exist"),
        ("empty", "empty has no images"),
        ("project", "project is not a folder of frames"),
        ("a.npy --onto empty", "scenes.atlas is missing"),
        ("a.npy --onto empty --clusters 2", "Leave out --clusters"),
        ("in", "broken.png cannot be read"),
        ("broken.mp4", "broken.mp4 cannot be read as a video"),
        ("broken.npy", "broken.npy cannot be read"),
        ("empty.npy", "empty.npy cannot be read"),
        ("photo.npy", "photo.npy is 64 x 64 x 3, which is not a stack"),
        ("nan.npy", "nan.npy, frame 0, has NaN"),
        ("a.npy --clusters 0", "from 1 to 60 clusters"),
        ("a.npy --clusters 61", "from 1 to 60 clusters"),
        ("a.npy --clusters 55 --method isomap", "isomap cannot give 55 dimensions"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message, capsys):
    (tmp_path / "empty").mkdir()
    (tmp_path / "project/frames").mkdir(parents=True)
    np.save("project/labels.npy", FRAMES[0])
    (tmp_path / "empty.npy").touch()
    for name in ("in/broken.png", "broken.mp4", "broken.npy"):
        (tmp_path / name).write_bytes(b"broken" * 50)
    for name, array in {"a": FRAMES, "photo": FRAMES[0], "nan": FRAMES[:2] * np.nan}.items():
        np.save(name, array)
    assert main(["manifold", *arguments.split(), "--out", "out"]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out/frames.csv").exists()


def test_the_command_loads_no_torch():
    Image.fromarray(FRAMES[0]).save("in/a.png")
    code = "from hyperskin_lit.cli.main import *; main(['manifold', 'in', '--out=out']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "sklearn" in modules
    assert not {"torch", "lightning", "matplotlib"} & set(modules)


@pytest.mark.parametrize("name", ["frames.csv", "details.csv", "scenes.atlas", "report.html"])
def test_only_the_commands_own_files_are_replaced(tmp_path, name, capsys):
    np.save("a.npy", FRAMES[:4])
    assert run("a.npy") == run("a.npy")
    (tmp_path / "out" / name).write_text("Mine.")
    assert main(["manifold", "a.npy", "--out", "out"]) == 1
    assert f"{name} would be replaced" in capsys.readouterr().err
    assert (tmp_path / "out" / name).read_text() == "Mine."
    run("a.npy", "--overwrite")
    assert (tmp_path / "out" / name).read_bytes() != b"Mine."
