"""What a stranger gets: a plain install, outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **{"check": True} | options)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a git repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("runtime", "export", "calibration", "models"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_plain_install_finds_a_room_without_torch(origin, repository, scripts, tmp_path, demo_frames):
    requirement = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, repository)
        requirement = next(tmp_path.glob("*.whl"))
        assert zipfile.ZipFile(requirement).getinfo("roombox/models/fast.onnx").file_size < 10**7
    run(scripts / "pip", "uninstall", "--yes", "roombox")
    run(scripts / "pip", "install", requirement)
    cv2.imwrite(str(tmp_path / "photo.jpg"), demo_frames[45])

    result = json.loads(run(scripts / "roombox", "run", "photo.jpg", "--json", "-", cwd=tmp_path).stdout)
    assert (result["state"], result["layout"]["type"]) == ("tracking", 5)
    assert run(scripts / "python", "-c", "import torch", check=False).returncode == 1
    refusal = run(scripts / "roombox", "train", "somewhere", cwd=tmp_path, check=False)
    assert refusal.returncode == 2 and "`train` extra" in refusal.stderr
