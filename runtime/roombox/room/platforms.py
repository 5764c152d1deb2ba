"""Each AR platform's axes, and the camera's pose on its way in from one and out to one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from roombox.errors import InputError
from roombox.geometry.poses import as_pose, pose_of
from roombox.geometry.quaternions import rotation_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from roombox.room.room import Room

ReferenceFrame = Literal["room", "world"]

_Y_UP_FROM_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_SAME = np.eye(4)
_OPENGL_FROM_OPENCV = np.diag([1.0, -1, -1, 1])
_MIRROR_Z = np.diag([1.0, 1, -1, 1])


@dataclass(frozen=True, eq=False)
class Platform:
    """Four changes of axes, each 4 x 4, the platform's from ours. In a left-handed platform all four mirror."""

    room: np.ndarray
    world: np.ndarray
    plane: np.ndarray
    camera: np.ndarray
    centred: bool = False
    """It defines a plane's pose to be at the middle of its extent, so the pose moves as the plane grows."""

    @property
    def left_handed(self) -> bool:
        return bool(np.linalg.det(self.world) < 0)

    def frame_from_room(self, room: Room, frame: ReferenceFrame) -> np.ndarray:
        """From our room frame to the room's or the host's frame in this platform's axes."""
        room.require_metres("a pose for an AR platform")
        if frame == "room":
            return self.room
        if frame != "world":
            raise InputError(f'the frame is {frame!r}: use "room" or "world"')
        if room.world_from_room is None:
            raise InputError(
                "this room has no place in the host's world: give the tracker `world_from_camera` with each frame, "
                'or ask for the frame "room"'
            )
        return self.world @ room.world_from_room


_ARKIT = Platform(room=_Y_UP_FROM_Z_UP, world=_SAME, plane=_Y_UP_FROM_Z_UP, camera=_OPENGL_FROM_OPENCV)
_PLATFORMS = {
    "arkit": _ARKIT,
    "arcore": replace(_ARKIT, centred=True),
    "webxr": _ARKIT,
    "openxr": replace(_ARKIT, plane=_SAME, centred=True),
    "unity": Platform(*(_MIRROR_Z @ axes for axes in (_ARKIT.room, _ARKIT.world, _ARKIT.plane, _ARKIT.camera))),
    "ros": Platform(room=_SAME, world=_SAME, plane=_SAME, camera=_SAME),
}


def platform_named(name: str) -> Platform:
    if name not in tuple(_PLATFORMS):
        raise InputError(f"the platform is {name!r}: use one of {', '.join(_PLATFORMS)}")
    return _PLATFORMS[name]


def world_from_camera(platform: str, pose: ArrayLike) -> np.ndarray:
    """A platform's camera pose as the 4 x 4 that `Tracker.update` takes.

    `pose` is a 4 x 4 camera-to-world matrix, or a position and a quaternion as seven numbers: x, y, z, qx, qy, qz, qw.
    """
    axes = platform_named(platform)
    return axes.world.T @ _as_matrix(pose, f"the {platform} camera pose") @ axes.camera


def camera_pose(room: Room, platform: str, frame: ReferenceFrame = "room") -> np.ndarray:
    """The 4 x 4 pose for the platform's virtual camera, in the same frame as `room.anchors(platform, frame)`."""
    axes = platform_named(platform)
    return axes.frame_from_room(room, frame) @ room.room_from_camera @ axes.camera.T


def _as_matrix(pose: ArrayLike, name: str) -> np.ndarray:
    try:
        values = np.array(pose, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a 4x4 matrix or seven numbers in a row: {error}") from error
    if values.shape == (7,):
        # A quaternion far from unit length usually means that it was put before the position.
        if not abs(np.linalg.norm(values[3:]) - 1) < 1e-2:
            raise InputError(f"{name} ends in {values[3:]}, no unit quaternion: give x, y, z, qx, qy, qz, qw")
        values = pose_of(rotation_of(values[3:]), values[:3])
    return as_pose(values, name)
