"""The room that a camera stands in."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from roombox.errors import InputError, ScaleError
from roombox.room.face import Face

if TYPE_CHECKING:
    from roombox.geometry.camera import Camera
    from roombox.room.anchors import Anchor
    from roombox.room.place import Place

ScaleSource = Literal["camera_height", "depth", "poses", "stereo"]


@dataclass(frozen=True, eq=False)
class Hit:
    """Where a pixel's ray meets the empty room."""

    face: Face
    point: np.ndarray
    """In the room's frame."""
    distance: float
    """From the camera."""


@dataclass(frozen=True, eq=False)
class Room:
    """A floor, a ceiling and any number of walls, as far as they have been seen.

    Its frame is right-handed, with z up and x and y along the walls. The origin is the floor under the camera at
    first lock. Lengths are in metres, or in camera heights where `scale_source` is None.
    """

    id: str
    faces: tuple[Face, ...]
    room_from_camera: np.ndarray
    """4 x 4."""
    camera: Camera
    """The camera as given, or as estimated."""
    focal_length_estimated: bool
    scale_source: ScaleSource | None
    world_from_room: np.ndarray | None = None
    """4 x 4, where the host gives poses and the room is in metres."""
    _places: tuple[Place, ...] = field(default=(), repr=False)
    _origin: np.ndarray = field(default_factory=lambda: np.zeros(3), repr=False)
    """The room's, in the frame of those places."""

    @property
    def size(self) -> np.ndarray:
        """(x, y, z) of the box round it; NaN along an axis until both its faces were seen."""
        bounds = np.full((2, 3), np.nan)
        for face in self.faces:
            inward, origin = face.room_from_face[:3, 2:].T
            axis = np.abs(inward).argmax()
            side = int(inward[axis] < 0), axis
            bounds[side] = np.fmax(bounds[side], -inward[axis] * origin[axis])
        return bounds.sum(axis=0)

    @property
    def size_text(self) -> str:
        """Such as "4.20 x ? x 2.60 m"."""
        size = " x ".join("?" if np.isnan(length) else f"{length:.2f}" for length in self.size)
        return f"{size} {'m' if self.scale_source else 'camera heights'}"

    def raycast(self, pixel: tuple[float, float] | np.ndarray) -> Hit | None:
        """The face behind an (x, y) pixel of this frame, furniture aside. None where no known face is."""
        point = np.asarray(pixel, dtype=float)
        if point.shape != (2,) or not np.isfinite(point).all():
            raise InputError(f"raycast takes one pixel as (x, y), not {pixel!r}")
        ray, eye = self.room_from_camera[:3, :3] @ self.camera.rays(point[None])[0], self.room_from_camera[:3, 3]
        hits = []
        for face in self.faces:
            axes, origin = face.room_from_face[:3, :3], face.room_from_face[:3, 3]
            start, step = (eye - origin) @ axes, ray @ axes
            if step[2] < 0 < start[2]:
                distance = float(-start[2] / step[2])
                # Faces are published in steps, so one's outline may stop just short of the next.
                slack = 0.02 * distance
                place = (start + distance * step)[:2]
                if ((face.polygon[0] - slack <= place) & (place <= face.polygon[2] + slack)).all():
                    hits.append(Hit(face, eye + distance * ray, distance))
        return min(hits, key=lambda hit: hit.distance, default=None)

    def require_metres(self, purpose: str) -> None:
        """Raise ScaleError unless lengths are in metres."""
        if self.scale_source is None:
            raise ScaleError(
                f"{purpose} needs metres, and this room has no scale: give the tracker `camera_height` "
                "(--camera-height), or give its frames `depth` or `world_from_camera`"
            )

    def anchors(self, platform: str, frame: Literal["room", "world"] = "room") -> list[Anchor]:
        """The faces as plane anchors in a platform's axes. See docs/anchors.md."""
        from roombox.room.anchors import anchors_of

        return anchors_of(self, platform, frame)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "size": [None if np.isnan(length) else length for length in self.size.tolist()],
            "room_from_camera": self.room_from_camera.tolist(),
            "world_from_room": None if self.world_from_room is None else self.world_from_room.tolist(),
            "faces": [face.to_dict() for face in self.faces],
            "scale_source": self.scale_source,
            "camera": asdict(self.camera) | {"distortion": list(self.camera.distortion)},
            "focal_length_estimated": self.focal_length_estimated,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON. A failed write leaves an earlier file as it was."""
        from roombox.room.storage import save_room

        save_room(self, path)

    def save_gltf(self, path: str | os.PathLike[str]) -> None:
        """Write the faces as a .glb or .gltf mesh: y up, in metres, facing inward."""
        from roombox.room.gltf import save_gltf

        save_gltf(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Room:
        from roombox.room.storage import load_room

        return load_room(path)
