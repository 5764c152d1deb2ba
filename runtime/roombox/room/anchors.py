"""A room's faces as the plane anchors that AR platforms know."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from roombox.geometry.poses import pose_of
from roombox.geometry.quaternions import quaternion_of
from roombox.room.platforms import Platform, ReferenceFrame, platform_named

if TYPE_CHECKING:
    from roombox.room.face import Face
    from roombox.room.room import Room


@dataclass(frozen=True, eq=False)
class Anchor:
    """One face, in metres and in one platform's axes."""

    id: str
    label: Literal["wall", "floor", "ceiling"]
    pose: np.ndarray
    """4 x 4, frame from anchor. The normal points into the room: local +z for OpenXR and ROS, +y for the others."""
    centre: np.ndarray
    """(x, y, z): the middle of the extent, in the anchor's own frame."""
    extent: np.ndarray
    """The whole size along the two local axes that lie in the plane: a wall's width and height."""
    polygon: np.ndarray
    """4 x (x, y, z) in the anchor's own frame, wound so that the platform draws the side that faces the room."""
    confidence: float
    distance_uncertainty: float
    seen_edges: tuple[str, ...]
    """As `Face.seen_edges`: the names hold for someone who looks at the face from inside, whatever the axes."""

    @property
    def position(self) -> np.ndarray:
        return self.pose[:3, 3]

    @property
    def quaternion(self) -> np.ndarray:
        """(x, y, z, w)."""
        return quaternion_of(self.pose[:3, :3])

    @property
    def corners(self) -> np.ndarray:
        """The polygon in the frame that the pose is in, 4 x 3."""
        return self.polygon @ self.pose[:3, :3].T + self.position

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON. `pose` is a list of rows."""
        arrays = ("pose", "position", "quaternion", "centre", "extent", "polygon")
        return {
            "id": self.id,
            "label": self.label,
            **{name: getattr(self, name).tolist() for name in arrays},
            "confidence": self.confidence,
            "distance_uncertainty": self.distance_uncertainty,
            "seen_edges": list(self.seen_edges),
        }


def anchors_of(room: Room, platform: str, frame: ReferenceFrame = "room") -> list[Anchor]:
    """`platform`: "arkit", "arcore", "webxr", "openxr", "unity" or "ros". `frame`: the room's own, or the host's."""
    axes = platform_named(platform)
    frame_from_room = axes.frame_from_room(room, frame)
    return [_anchor(face, axes, frame_from_room) for face in room.faces]


def _anchor(face: Face, axes: Platform, frame_from_room: np.ndarray) -> Anchor:
    polygon = np.pad(face.polygon, ((0, 0), (0, 1)))
    origin = polygon.mean(axis=0) if axes.centred else np.zeros(3)
    pose = frame_from_room @ face.room_from_face @ pose_of(np.eye(3), origin) @ axes.plane.T
    polygon = (polygon - origin) @ axes.plane[:3, :3].T
    return Anchor(
        id=face.id,
        label=face.label,
        pose=pose,
        centre=polygon.mean(axis=0),
        extent=face.extent,
        # A left-handed platform draws the side from which the corners run clockwise.
        polygon=polygon[[0, 3, 2, 1]] if axes.left_handed else polygon,
        confidence=face.confidence,
        distance_uncertainty=face.distance_uncertainty,
        seen_edges=face.seen_edges,
    )
