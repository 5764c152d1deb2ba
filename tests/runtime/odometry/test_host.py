import numpy as np
import pytest

from roombox.geometry.box import room_from_camera
from roombox.geometry.poses import inverse, pose_of
from roombox.odometry.host import Host, Trust

POSES = [
    pose_of(room_from_camera(0.02 * n + 0.3 * np.sin(n / 7), 0.1 * np.sin(n / 5), 0), (0.02 * n, np.sin(n / 30), 1.4))
    for n in range(90)
]
OPTICAL_FROM_BODY = pose_of(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), np.zeros(3))


def trust_in(reported):
    host = Host()
    for number, pose in enumerate(reported):
        host.take(pose)
        if number % 3 == 0:
            host.check(inverse(POSES[number - 3]) @ POSES[number] if number else None, 0.4)
    return host.trust


def test_right_poses_are_proven_in_any_world_and_with_gaps(caplog):
    world = pose_of(room_from_camera(1, 2, 3), (40, 5, -7))
    assert trust_in([None if n % 7 == 3 else world @ pose for n, pose in enumerate(POSES)]) is Trust.PROVEN
    assert not caplog.text


def test_late_poses_are_named(caplog):
    assert trust_in(POSES[:1] * 3 + POSES[:-3]) is Trust.LATE
    assert "3.0 frames late" in caplog.text


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (inverse, "inverted"),
        (lambda pose: pose @ np.diag([1, -1, -1, 1]), "OpenGL"),
        (lambda pose: pose @ OPTICAL_FROM_BODY, "robot body"),
        (lambda pose: pose_of(pose[:3, :3], 100 * pose[:3, 3]), "centimetres"),
        (lambda pose: POSES[0], "do not move"),
    ],
)
def test_wrong_poses_are_named_and_dropped(caplog, mistake, named):
    assert trust_in(map(mistake, POSES)) is Trust.REJECTED
    assert named in caplog.text and len(caplog.records) == 1
