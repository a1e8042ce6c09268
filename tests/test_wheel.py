import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_and_config(tmp_path):
    for folder in ("hyperskin_lit", "conf"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    wanted = {
        f"hyperskin_lit/{path.relative_to(tmp_path).as_posix().removeprefix('hyperskin_lit/')}"
        for path in tmp_path.glob("*/**/*.*")
    }
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    [wheel] = tmp_path.glob("dist/*.whl")
    assert "hyperskin_lit/conf/train.yaml" in wanted
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())
