"""Users keep their saved rooms. room-version-1.json is never written again: a new format gets a file of its own."""

import json
from pathlib import Path

import numpy as np
import pytest

from roombox import Camera, InputError, Room

VERSION_1 = Path(__file__).with_name("room-version-1.json")


def test_a_version_1_room_opens_whole():
    room = Room.load(VERSION_1)
    assert (room.id, room.scale_source, room.focal_length_estimated) == ("5e1f0c2ab741", "depth", False)
    assert room.camera == Camera(640, 480, 300, 301, 319.5, 239.5, (0.01, -0.002, 0.0003, 0), "fisheye")
    np.testing.assert_array_equal(room.size, (5, np.nan, 2.5))
    ahead = room.raycast((319.5, 239.5)).point
    np.testing.assert_allclose(room.world_from_room @ (*ahead, 1), (9.2, 1.35, 1.25, 1))
    stored = json.loads(VERSION_1.read_bytes())
    for face, saved in zip(room.faces, stored["faces"], strict=True):
        assert {key: face.to_dict()[key] for key in saved} == saved


@pytest.mark.parametrize("text", [VERSION_1.read_text()[:2000], "", "[" * 100_000], ids=["half", "empty", "nested"])
def test_a_damaged_file_is_named(tmp_path, text):
    (tmp_path / "room.json").write_text(text)
    with pytest.raises(InputError, match=r"room\.json is not a saved room"):
        Room.load(tmp_path / "room.json")
