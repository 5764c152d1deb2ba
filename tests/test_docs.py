"""The manual's code runs, and its links lead somewhere."""

import re
from pathlib import Path

import cv2
import pytest

from roombox.commands.demo import CAMERA, CLIP

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch, capsys, demo_frames):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("photo.jpg", demo_frames[45])
    Path("walk.mp4").write_bytes(CLIP.read_bytes())
    Path("camera.yaml").write_bytes(CAMERA.read_bytes())
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(block, {})
    assert "[[" in capsys.readouterr().out, "no corners were printed"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
