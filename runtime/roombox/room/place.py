"""What a room looks like from one place, by which a camera finds it again. It holds no picture."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from roombox.geometry.poses import as_pose, pose_of

DESCRIPTOR_BYTES, GIST_LENGTH = 32, 48


@dataclass(frozen=True, eq=False)
class Place:
    pose: np.ndarray
    """The camera's 4 x 4."""
    points: np.ndarray
    """N x (x / z, y / z, 1 / z) in its axes."""
    descriptors: np.ndarray
    """N x DESCRIPTOR_BYTES, ORB's."""
    gist: np.ndarray
    """The brightness of 8 x 6 blocks, with a mean of 0 and a spread of 1."""

    def to_dict(self, origin: np.ndarray) -> dict[str, Any]:
        arrays = {"points": self.points.astype("<f2"), "descriptors": self.descriptors, "gist": self.gist.astype("<f2")}
        pose = pose_of(self.pose[:3, :3], self.pose[:3, 3] - origin)
        return {"room_from_camera": pose.tolist()} | {
            k: base64.b64encode(v.tobytes()).decode() for k, v in arrays.items()
        }

    @staticmethod
    def from_dict(stored: dict[str, Any]) -> Place:
        points, gist = (np.frombuffer(base64.b64decode(stored[key]), "<f2").astype(float) for key in ("points", "gist"))
        points, gist = points.reshape(-1, 3), gist.reshape(GIST_LENGTH)
        descriptors = np.frombuffer(base64.b64decode(stored["descriptors"]), np.uint8)
        if not (np.isfinite([*points.flat, *gist]).all() and (points[:, 2] > 0).all()):
            raise ValueError("one of its places is damaged")
        pose = as_pose(stored["room_from_camera"], "room_from_camera")
        return Place(pose, points, descriptors.reshape(len(points), DESCRIPTOR_BYTES), gist)
