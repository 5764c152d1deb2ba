"""Imports run one way: the runtime stands alone, and the other two packages know only the runtime."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "runtime": {"torch", "timm", "roombox_export", "roombox_calibration"},
    "export": {"roombox_calibration"},
    "calibration": {"torch", "timm", "roombox_export"},
}


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_package_imports_only_what_it_may(folder):
    nodes = [node for path in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    packages = {name.split(".")[0] for name in names}
    assert "roombox" in packages and not packages & FORBIDDEN[folder]
