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
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOMBOX_CACHE", str(tmp_path / "cache"))
