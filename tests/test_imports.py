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


LAYERS = [
    {"environment", "errors", "files", "interrupts", "redaction", "settings", "small_files", "telemetry"},
    {"geometry"},
    {"sources"},
    {"engines"},
    {"stereo"},
    {"layout"},
    {"perception", "room"},
    {"odometry"},
    {"mapping", "result"},
    {"tracking", "streaming"},
    {"tracker"},
    {"outputs", "comparison"},
    {"commands", "ros"},
]


def test_each_folder_of_the_runtime_imports_only_from_those_below_it():
    package = ROOT / "runtime" / "roombox"
    level = {name: number for number, layer in enumerate(LAYERS) for name in layer}
    upward = []
    for path in set(package.rglob("*.py")) - set(package.glob("__*__.py")):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("roombox."):
                other = node.module.split(".")[1]
                if other != own and level[other] >= max(level[own], 1):
                    upward.append(f"{path.relative_to(package)} imports {node.module}")
    assert upward == []
