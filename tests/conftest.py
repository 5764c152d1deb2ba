import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

import roombox  # noqa: F401 - before ONNX Runtime, whose telemetry it turns off.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real photos and videos are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_frames():
    from roombox.commands.demo import CLIP
    from roombox.sources.open import open_source

    return [frame.image for frame in open_source(CLIP)]


@pytest.fixture
def version_1_model(tmp_path):
    """Takes a file's name under models/, and gives that file as version 1 of its format shipped it."""

    def from_history(name):
        shown = subprocess.run(["git", "show", f"a1dca7d:models/{name}"], cwd=ROOT, capture_output=True)
        if shown.returncode:
            pytest.skip("this copy of the repository lacks the history that holds version 1's models")
        (tmp_path / name).write_bytes(shown.stdout)
        return tmp_path / name

    return from_history


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOMBOX_CACHE", str(tmp_path / "cache"))
