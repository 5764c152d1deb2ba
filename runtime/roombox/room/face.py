"""One wall, floor or ceiling of a room."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from roombox.geometry.box import FLOOR, OUTWARD

NAMES = ("wall+x", "wall+y", "wall-x", "wall-y", "floor", "ceiling")
SIDES = ("left", "right", "bottom", "top")
"""A face's edges toward its -x, +x, -y and +y."""
TRIANGLES = ((0, 1, 2), (0, 2, 3))
"""A face's four corners as two triangles, wound as its polygon is."""
FACE_COLOURS = {"floor": (0, 159, 230), "wall": (233, 180, 86), "ceiling": (167, 121, 204)}
"""BGR, from the Okabe-Ito palette, whose colours stay apart for colour-blind eyes."""

_UP = np.array([[0, 0, 1]] * 4 + [[0, 1, 0]] * 2, dtype=float)
AXES = np.stack([np.cross(_UP, -OUTWARD), _UP, -OUTWARD], axis=2) + 0.0
"""6 x 3 x 3, room from face. Seen from inside, a wall's x runs right and its y up."""
NEIGHBOURS = (np.stack([-AXES[..., 0], AXES[..., 0], -AXES[..., 1], AXES[..., 1]], axis=1) @ OUTWARD.T).argmax(axis=2)
"""6 x 4: the face beyond each of the SIDES."""


def label_of(index: int) -> Literal["wall", "floor", "ceiling"]:
    return "wall" if index < FLOOR else "floor" if index == FLOOR else "ceiling"


@dataclass(frozen=True, eq=False)
class Face:
    """Lengths are in the room's unit: metres, or camera heights where `Room.scale_source` is None."""

    id: str
    """The same for as long as the room lives, and in no other room."""
    label: Literal["wall", "floor", "ceiling"]
    room_from_face: np.ndarray
    """4 x 4; +z points into the room. It moves only along z while the face grows."""
    polygon: np.ndarray
    """4 x (x, y) in the face's own frame, anticlockwise from its bottom left."""
    confidence: float
    distance_uncertainty: float
    """One standard deviation of the face's place along its normal."""
    seen_edges: tuple[str, ...]
    """Those of SIDES where it was seen to meet the next face. Beyond the others, it may go on."""

    @property
    def index(self) -> int:
        """Its place in NAMES: which way it faces."""
        return int((OUTWARD @ self.room_from_face[:3, 2]).argmin())

    @property
    def extent(self) -> np.ndarray:
        """Its size along its own x and y: a wall's width and height."""
        return self.polygon[2] - self.polygon[0]

    @property
    def corners(self) -> np.ndarray:
        """The polygon in the room's frame, 4 x 3."""
        return self.polygon @ self.room_from_face[:3, :2].T + self.room_from_face[:3, 3]

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "label": self.label,
            "room_from_face": self.room_from_face.tolist(),
            "extent": self.extent.tolist(),
            "polygon": self.polygon.tolist(),
            "confidence": self.confidence,
            "distance_uncertainty": self.distance_uncertainty,
            "seen_edges": list(self.seen_edges),
        }


@dataclass(frozen=True)
class Changes:
    """The ids of the faces that differ from the previous result's."""

    added: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.updated or self.removed)

    @staticmethod
    def between(before: tuple[Face, ...], after: tuple[Face, ...]) -> "Changes":
        """A face that has not changed is the very same object."""
        old, new = {face.id: face for face in before}, {face.id: face for face in after}
        return Changes(
            tuple(id for id in new if id not in old),
            tuple(id for id in new if id in old and new[id] is not old[id]),
            tuple(id for id in old if id not in new),
        )

    def to_dict(self) -> dict[str, list[str]]:
        return {"added": list(self.added), "updated": list(self.updated), "removed": list(self.removed)}
