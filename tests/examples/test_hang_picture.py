import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from roombox import Camera, Face, Result, Room, Tracker
from roombox.commands import demo
from roombox.geometry.box import room_from_camera
from roombox.geometry.poses import pose_of
from roombox.room.face import AXES
from roombox.sources.frame import Frame
from roombox.sources.open import open_source

example = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples" / "hang_picture.py")))
SIZE = np.array([0.8, 0.6])
POLYGON = np.array([(-2, -1), (2, -1), (2, 1.5), (-2, 1.5)])
WALL = Face("wall", "wall", pose_of(AXES[0], np.array([2, 0, 1])), POLYGON, 0.9, 0.05, ())


def looking(yaw, camera=None):
    pose = pose_of(room_from_camera(yaw, 0, 0), np.array([0, 0, 1.4]))
    return Room("room", (WALL,), pose, camera or Camera(320, 240, 250, 250, 159.5, 119.5), False, "camera_height")


@pytest.mark.parametrize("model", ["pinhole", "fisheye"])
def test_the_picture_stays_on_its_wall_the_right_way_round(model):
    wall, place = next(example.free_places(looking(0), SIZE))
    picture = np.full((60, 80, 3), 255, np.uint8)
    picture[:30, :40] = (0, 0, 255)
    room = looking(0.3, replace(looking(0).camera, model=model))
    painted = np.full((240, 320, 3), 90, np.uint8)
    example.paint(painted, looking(np.pi), wall, place, SIZE, picture)
    assert (painted == 90).all()
    example.paint(painted, room, wall, place, SIZE, picture)
    for left, up, colour in ((0.37, 0.27, (0, 0, 255)), (-0.37, 0.27, 255), (0.37, -0.27, 255), (0.43, 0.27, 90)):
        x, y = room.camera.pixels(np.array([[2, left, up]]) @ room.room_from_camera[:3, :3])[0].round().astype(int)
        assert (painted[y, x] == colour).all()


def test_nothing_is_hung_where_it_would_not_fit():
    assert not list(example.free_places(looking(1.1), SIZE))
    assert not list(example.free_places(looking(np.pi), SIZE))


def test_it_hangs_a_picture_in_the_packaged_clip(tmp_path):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((30, 40, 3), (0, 255, 0), np.uint8))
    example.main(["--threads=1", f"--picture={tmp_path / 'green.png'}", f"--output={tmp_path / 'out.mp4'}"])
    shown = [cv2.inRange(frame.image, (0, 220, 0), (40, 255, 40)).any() for frame in open_source(tmp_path / "out.mp4")]
    assert len(shown) == open_source(demo.CLIP).frame_count
    assert np.mean(shown) > 0.3


def test_it_does_not_overwrite_its_video(tmp_path, capsys):
    video = tmp_path / "walk.mp4"
    video.write_text("kept")
    with pytest.raises(SystemExit, match="2"):
        example.main([str(video), "-o", str(video)])
    assert "is an input" in capsys.readouterr().err
    assert video.read_text() == "kept"


def test_a_picture_is_hung_once_and_hidden_while_the_room_is_lost(tmp_path, monkeypatch):
    frame = Frame(np.zeros((240, 320, 3), np.uint8))
    steps = [("limited", 0), ("tracking", 0), ("tracking", 0.3), ("lost", 0.3), ("tracking", 0)]
    pairs = [(frame, Result(state, None, None, looking(yaw))) for state, yaw in steps]
    monkeypatch.setattr(Tracker, "stream_frames", lambda self, source: pairs)
    example.main(["--threads=1", f"--output={tmp_path / 'out.mp4'}"])
    columns = [np.nonzero(frame.image > 100)[1] for frame in open_source(tmp_path / "out.mp4")]
    middles = [(x.min() + x.max()) / 2 if len(x) else None for x in columns]
    assert middles == pytest.approx([None, 160, 240, None, 160], abs=3)


def test_a_camera_without_a_video_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        example.main(["--camera-height=1.5"])
    assert "your own video" in capsys.readouterr().err
