import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml

from roombox.commands.main import main
from roombox.ros.inbox import Inbox
from roombox.sources.frame import Frame
from roombox.sources.open import open_source
from roombox.stereo.source import Paired


class Recording(list):
    live, frame_count, fps = False, None, None


def test_recordings_are_paired_by_time():
    left, right = (Recording(Frame(np.array(t), t) for t in times) for times in ((1, 2, 3, 5), (0, 1.001, 2.03, 3)))
    assert [frame.right for frame in Paired(left, right)] == [1.001, None, 3, None]


def test_a_damaged_picture_does_not_shift_the_pairs(tmp_path):
    for side in ("left", "right"):
        (tmp_path / side).mkdir()
        for number in range(3):
            cv2.imwrite(str(tmp_path / side / f"{side}{number}.png"), np.full((16, 16), number, np.uint8))
    (tmp_path / "right/right1.png").write_bytes(b"damaged")
    frames = Paired(open_source(tmp_path / "left"), open_source(tmp_path / "right"))
    assert [None if frame.right is None else frame.right.max() for frame in frames] == [0, None, 2]


def test_the_node_takes_only_a_right_image_of_the_same_moment():
    def stamped(milliseconds):
        return SimpleNamespace(header=SimpleNamespace(stamp=SimpleNamespace(sec=5, nanosec=milliseconds * 10**6)))

    inbox = Inbox(expect_info=False, depth_wait=0)
    inbox.put_right(stamped(100))
    for milliseconds, expected in ((101, stamped(100)), (110, None)):
        inbox.put_image(stamped(milliseconds))
        assert inbox.take(0).right == expected


@pytest.fixture
def files(tmp_path, corner, monkeypatch):
    monkeypatch.chdir(tmp_path)
    camera = corner.rig.left
    entry = {"camera_model": "pinhole", "distortion_model": "none", "resolution": list(camera.size)}
    entry |= {"intrinsics": camera.intrinsics.tolist(), "T_cn_cnm1": corner.rig.right_from_left.tolist()}
    (tmp_path / "rig.yaml").write_text(yaml.safe_dump({"cam0": entry, "cam1": entry}))
    for name, image in (
        ("left", corner.left),
        ("right", corner.right),
        ("both", np.hstack([corner.left, corner.right])),
    ):
        (tmp_path / name).mkdir()
        cv2.imwrite(f"{name}/0.png", image)


@pytest.mark.parametrize("source", ["left/0.png --right right/0.png", "left --right right", "both --side-by-side"])
def test_the_command_takes_stereo(files, capsys, source):
    assert main(f"run {source} --rig rig.yaml --json -".split()) == 0
    assert json.loads(capsys.readouterr().out)["room"]["scale_source"] == "stereo"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--rig rig.yaml", "needs the right view"),
        ("--right right", "add --rig"),
        ("--right right --rig rig.yaml --json rig.yaml", "is an input"),
        ("--right right --rig rig.yaml --stereo-parameters rig.yaml", "stereo parameters"),
    ],
)
def test_the_command_names_what_is_wrong(files, capsys, options, complaint):
    assert main(f"run left {options}".split()) == 2
    assert complaint in capsys.readouterr().err
