from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh

from roombox import Room
from roombox.commands.main import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, room_picture):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("photo.png", room_picture)


def run(arguments):
    return main(["run", "photo.png", "--threads=1", *arguments.split()])


def test_the_mesh_is_the_saved_room():
    assert run("--camera-height 1.4 --save-room room.json --gltf room.glb") == 0
    x, y, z = np.concatenate([face.corners for face in Room.load("room.json").faces]).T
    bounds = [(x.min(), z.min(), -y.max()), (x.max(), z.max(), -y.min())]
    np.testing.assert_allclose(trimesh.load_scene("room.glb").bounds, bounds, atol=1e-5)


def test_without_metres_there_is_no_mesh_but_the_room_is_saved(capsys):
    assert run("--save-room room.json --gltf room.glb") == 2
    assert "--camera-height" in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["photo.png", "room.json"]


def test_the_view_is_recorded():
    reader = pytest.importorskip("rerun.chunk").RrdReader
    assert run("--view view.rrd") == 0
    assert {"/picture", "/picture/edges"} <= {chunk.entity_path for chunk in reader("view.rrd").stream()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--gltf link.glb", "is an input"),
        ("--view link.rrd", "is an input"),
        ("--gltf room.glb --save-room room.glb", "two outputs"),
        ("--gltf room.obj --json out.jsonl", ".glb or .gltf"),
    ],
)
def test_a_refusal_changes_no_file(capsys, arguments, message):
    for name in ("link.glb", "link.rrd"):
        Path(name).hardlink_to("photo.png")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(arguments) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
