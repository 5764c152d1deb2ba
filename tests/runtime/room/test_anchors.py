"""Expected numbers are worked out from each platform's own axes, and a lopsided room shows any mirror."""

import json
from dataclasses import replace

import numpy as np
import pytest

from roombox import Camera, Face, InputError, Room, ScaleError
from roombox.geometry.poses import inverse, pose_of
from roombox.geometry.quaternions import quaternion_of, rotation_of
from roombox.room.platforms import camera_pose, world_from_camera

PLATFORMS = ("arkit", "arcore", "webxr", "openxr", "unity", "ros")
HALF = 0.5**0.5


def face(name, label, x, y, origin, left, right, bottom, top):
    pose = pose_of(np.column_stack([x, y, np.cross(x, y)]), np.array(origin))
    polygon = np.array([(left, bottom), (right, bottom), (right, top), (left, top)], dtype=float)
    return Face(name, label, pose, polygon, 0.9, 0.05, ("left",))


# The camera is 1.5 m up and faces +y. The wall 3 m ahead runs from 1 m to its left to 4 m to its right.
ROOM = Room(
    "room",
    (
        face("ahead", "wall", (1, 0, 0), (0, 0, 1), (0, 3, 1), -1, 4, -1, 1.5),
        face("left", "wall", (0, 1, 0), (0, 0, 1), (-1, 0, 1), -2, 3, -1, 1.5),
        face("floor", "floor", (1, 0, 0), (0, 1, 0), (0, 0, 0), -1, 4, -2, 3),
        face("ceiling", "ceiling", (-1, 0, 0), (0, 1, 0), (0, 0, 2.5), -4, 1, -2, 3),
    ),
    pose_of(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]), np.array([0, 0, 1.5])),
    Camera(640, 480, 500, 500, 319.5, 239.5),
    False,
    "poses",
)


def as_the_camera_sees(platform, pose, points):
    """(right, up, ahead) of a platform's camera."""
    x, y, z = ((points - pose[:3, 3]) @ pose[:3, :3]).T
    return np.column_stack({"unity": (x, y, z), "ros": (x, -y, z)}.get(platform, (x, y, -z)))


@pytest.mark.parametrize(
    ("platform", "position", "quaternion", "centre", "bottom_right"),
    [
        ("arkit", (0, 1, -3), (HALF, 0, 0, HALF), (1.5, 0, -0.25), (4, 0, -3)),
        ("webxr", (0, 1, -3), (HALF, 0, 0, HALF), (1.5, 0, -0.25), (4, 0, -3)),
        ("arcore", (1.5, 1.25, -3), (HALF, 0, 0, HALF), (0, 0, 0), (4, 0, -3)),
        ("openxr", (1.5, 1.25, -3), (0, 0, 0, 1), (0, 0, 0), (4, 0, -3)),
        ("unity", (0, 1, 3), (-HALF, 0, 0, HALF), (1.5, 0, 0.25), (4, 0, 3)),
        ("ros", (0, 3, 1), (HALF, 0, 0, HALF), (1.5, 0.25, 0), (4, 3, 0)),
    ],
)
def test_the_wall_ahead(platform, position, quaternion, centre, bottom_right):
    anchor = ROOM.anchors(platform)[0]
    record = json.loads(json.dumps(anchor.to_dict(), allow_nan=False))
    assert (record["id"], record["label"], record["seen_edges"]) == ("ahead", "wall", ["left"])
    assert record["position"] == pytest.approx(position)
    assert record["quaternion"] == pytest.approx(quaternion)
    assert record["centre"] == pytest.approx(centre)
    assert record["extent"] == pytest.approx((5, 2.5))
    assert np.isclose(anchor.corners, bottom_right).all(axis=1).any()


@pytest.mark.parametrize("frame", ["room", "world"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_platforms_camera_sees_what_ours_did(platform, frame):
    host_pose = np.array([0.3, 1.2, -2, 0.1, 0.7, -0.5, 0.5])
    room = replace(ROOM, world_from_room=world_from_camera(platform, host_pose) @ inverse(ROOM.room_from_camera))
    pose = camera_pose(room, platform, frame)
    if frame == "world":
        np.testing.assert_allclose(pose, pose_of(rotation_of(host_pose[3:]), host_pose[:3]), atol=1e-9)
    for anchor, ours in zip(room.anchors(platform, frame), room.faces, strict=True):
        seen = as_the_camera_sees(platform, pose, anchor.corners)
        expected = ours.corners[:, [0, 2, 1]] - (0, 1.5, 0)
        assert sorted(seen.round(6).tolist()) == sorted(expected.tolist())
        np.testing.assert_allclose(rotation_of(anchor.quaternion), anchor.pose[:3, :3], atol=1e-6)
        normal = anchor.pose[:3, 2 if platform in ("openxr", "ros") else 1]
        assert normal @ (pose[:3, 3] - anchor.position) > 0.9
        np.testing.assert_allclose((anchor.corners - anchor.position) @ normal, 0, atol=1e-9)
        # With (right, up, ahead) as its axes, a triangle that runs clockwise on the screen has a negative volume.
        assert (np.linalg.det(seen[:3]) < 0) == (platform == "unity")


@pytest.mark.parametrize(("platform", "turn"), [("arkit", -HALF), ("unity", HALF)])
def test_a_camera_that_turned_right_looks_along_x(platform, turn):
    pose = world_from_camera(platform, [1, 2, 3, 0, turn, 0, HALF])
    np.testing.assert_allclose(pose[:3, :3], [[0, 0, 1], [0, -1, 0], [1, 0, 0]], atol=1e-9)
    assert pose[:3, 3].tolist() == [1, 2, -3 if platform == "unity" else 3]
    matrix = pose_of(rotation_of(np.array([0, turn, 0, HALF])), np.array([1, 2, 3]))
    np.testing.assert_allclose(world_from_camera(platform, matrix.tolist()), pose)


@pytest.mark.parametrize("quaternion", [(1, 0, 0, 0), (0, HALF, -HALF, 0), (0.6, -0.8, 0, 1e-6), (0, 0, 0, 1)])
def test_half_turns_and_none_keep_their_quaternion(quaternion):
    assert abs(quaternion_of(rotation_of(np.array(quaternion, dtype=float))) @ quaternion) == pytest.approx(1)


@pytest.mark.parametrize("convert", [Room.anchors, camera_pose])
def test_what_cannot_be_given_is_refused(convert):
    with pytest.raises(ScaleError, match="camera_height"):
        convert(replace(ROOM, scale_source=None), "arkit")
    with pytest.raises(InputError, match="world_from_camera"):
        convert(ROOM, "arkit", "world")
    with pytest.raises(InputError, match="arkit, arcore"):
        convert(ROOM, "unreal")
    with pytest.raises(InputError, match='"room" or "world"'):
        convert(ROOM, "arkit", "camera")


@pytest.mark.parametrize(
    ("pose", "message"),
    [
        ([0, 0, 0, 1, 2, 1.5, 3], "no unit quaternion"),
        ([0, 0, 0, np.nan, 0, 0, 1], "no unit quaternion"),
        ([np.nan, 0, 0, 0, 0, 0, 1], "NaN"),
        (((0, 0, 0), (0, 0, 0, 1)), "seven numbers"),
        (ROOM.room_from_camera.T, "column-major"),
        (np.diag([1, 1, -1, 1]), "mirrors"),
    ],
)
def test_a_bad_camera_pose_is_named(pose, message):
    with pytest.raises(InputError, match=message):
        world_from_camera("unity", pose)
