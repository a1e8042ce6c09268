import numpy as np
import pytest
from PIL import Image

from hyperskin_lit.cubes import read_cube
from hyperskin_lit.data.phantom import write_phantom
from hyperskin_lit.errors import ConfigError

MSI_NIR, RGB_VIS = "Hyper-Skin(MSI, NIR)", "Hyper-Skin(RGB, VIS)"
POSES = [f"{face}_{side}" for face in ("neutral", "smile") for side in ("front", "left", "right")]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom")
    write_phantom(folder, people=5, test_people=3, size=32, seed=0)
    return folder


def msi(root, split, name):
    return read_cube(root / MSI_NIR / split / "MSI_CIE" / f"{name}.mat").data


def test_the_layout_is_the_challenges(root):
    expected = {"SYNTHETIC.txt"}
    for split, people in {"train": (1, 2), "test": (3, 4, 5)}.items():
        for name in (f"p00{person}_{pose}" for person in people for pose in POSES):
            expected |= {
                f"{MSI_NIR}/{split}/MSI_CIE/{name}.mat",
                f"{MSI_NIR}/{split}/NIR/{name}.mat",
                f"{RGB_VIS}/{split}/VIS/{name}.mat",
                f"{RGB_VIS}/{split}/RGB_CIE/{name}.jpg",
            }
            if split == "test":
                expected.add(f"{MSI_NIR}/mask/test/{name}.png")
    assert {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()} == expected


def test_the_files_of_an_image_agree(root):
    name = "p003_smile_left"
    channels = msi(root, "test", name)
    nir = read_cube(root / MSI_NIR / "test/NIR" / f"{name}.mat")
    vis = read_cube(root / RGB_VIS / "test/VIS" / f"{name}.mat")
    photo = np.asarray(Image.open(root / RGB_VIS / "test/RGB_CIE" / f"{name}.jpg"))
    assert vis.wavelengths.tolist() == list(range(400, 701, 10))
    assert nir.wavelengths.tolist() == list(range(700, 1001, 10))
    assert np.array_equal(channels[..., 3], nir.data[..., 26])
    assert np.abs(vis.data[..., -1] - nir.data[..., 0]).max() < 0.02
    assert np.abs(photo - 255 * channels[..., :3] ** (1 / 2.2)).mean() < 2


def test_three_test_people_span_the_tones_and_keep_their_own(root):
    def brightness(name):
        mask = np.asarray(Image.open(root / MSI_NIR / "mask/test" / f"{name}.png"))[..., 0] > 0
        return np.median(msi(root, "test", name)[mask, 1])

    dark, mid, light = sorted([brightness(f"p00{n}_{pose}") for pose in POSES] for n in (3, 4, 5))
    assert max(dark) < 0.09 < min(mid)
    assert max(mid) < min(light)
    assert min(light) > 0.27


def test_the_seed_decides_the_images(tmp_path):
    images = []
    for folder, seed in {"a": 0, "b": 0, "c": 1}.items():
        write_phantom(tmp_path / folder, people=2, test_people=1, size=8, seed=seed)
        images.append(msi(tmp_path / folder, "test", "p002_smile_right"))
    assert np.array_equal(images[0], images[1])
    assert not np.allclose(images[0], images[2], atol=0.01)


def test_progress_counts_images_and_the_label_comes_last(tmp_path):
    label, seen = tmp_path / "SYNTHETIC.txt", []
    write_phantom(
        tmp_path, people=2, test_people=1, size=8, seed=0, progress=lambda: seen.append(label.exists())
    )
    assert seen == [False] * 12
    assert "synthetic" in label.read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"test_people": 0}, "each split"),
        ({"test_people": 2}, "each split"),
        ({"size": 4}, "too small"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, change, cause):
    with pytest.raises(ConfigError, match=cause):
        write_phantom(tmp_path, **{"people": 2, "test_people": 1, "size": 8, "seed": 0} | change)
    assert not any(tmp_path.iterdir())
