"""What roombox says about one frame."""

from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from roombox.errors import ModelError
from roombox.layout.layout import Layout
from roombox.room.face import Changes
from roombox.room.room import Room

if TYPE_CHECKING:
    from roombox.perception.surfaces import SurfaceEvidence

FORMAT_VERSION = 1
State = Literal["tracking", "limited", "lost"]


class Reason(str, Enum):
    """Why a result is not "tracking"."""

    FEATURELESS = "featureless"
    """The picture is blank, dark or noise."""
    NO_EDGES = "no_edges"
    """One face fills the picture."""
    LOW_CONFIDENCE = "low_confidence"
    """No box explains the picture well: a close-up, heavy clutter, or a space that is not a box."""
    MOTION_LOST = "motion_lost"
    """The frame does not follow from the last one. The room is kept until the camera is found again."""
    NOT_A_ROOM = "not_a_room"
    """An outdoor scene, or the like."""
    PANORAMA = "panorama"
    """A 360-degree picture, or a wide sweep."""
    SIDE_BY_SIDE = "side_by_side"
    """Two views in one picture, as many stereo cameras give."""
    FISHEYE = "fisheye"
    """The lens bends straight lines, and no calibration says how."""
    NOT_UPRIGHT = "not_upright"
    """The picture is on its side or upside down."""

    def __str__(self) -> str:
        return self.value

    @property
    def advice(self) -> str:
        """What to do about it."""
        return _ADVICE[self]


_ADVICE = {
    Reason.FEATURELESS: "give it more light, or something to look at",
    Reason.NO_EDGES: "step back until a wall meets the floor, the ceiling or another wall",
    Reason.LOW_CONFIDENCE: "aim at a corner of the room, with some floor in view",
    Reason.MOTION_LOST: "move more slowly, and look back at the last view",
    Reason.NOT_A_ROOM: "this does not look like the inside of a room",
    Reason.PANORAMA: "give an ordinary view, cut from the panorama",
    Reason.SIDE_BY_SIDE: "give one of the two views, or the rig's calibration",
    Reason.FISHEYE: "calibrate the lens with `roombox calibrate camera`, and give that file",
    Reason.NOT_UPRIGHT: "give gravity, or turn the picture so that the ceiling is at the top",
}


@dataclass(frozen=True, eq=False)
class Result:
    state: State
    reason: Reason | None
    layout: Layout | None
    """The best guess, even when limited; None when there is none."""
    room: Room | None = None
    """None until the floor has been seen with confidence."""
    changes: Changes = field(default_factory=Changes)
    timestamp: float | None = None
    age: float = 0.0
    """Seconds from the frame's arrival to this result."""
    dropped: int = 0
    """Frames of a live source that were skipped since the last result."""
    timings: dict[str, float] = field(default_factory=dict)
    """Milliseconds spent in each stage."""
    _surfaces: "SurfaceEvidence | None" = field(default=None, repr=False)

    def surfaces(self) -> np.ndarray:
        """The `Surface` that shows at each pixel: height x width uint8, worked out anew on each call."""
        if self._surfaces is None:
            raise ModelError(
                "this result has no surfaces, because its model is of version 1 or learned no classes: "
                "use a shipped model, or make yours again with `roombox adapt`"
            )
        return self._surfaces.labels()

    def to_dict(self) -> dict[str, Any]:
        """Plain data that is strict JSON: None where there is no value, never NaN."""
        return {
            "version": FORMAT_VERSION,
            "state": self.state,
            "reason": self.reason and self.reason.value,
            "layout": self.layout and self.layout.to_dict(),
            "room": self.room and self.room.to_dict(),
            "changes": self.changes.to_dict(),
            "timestamp": self.timestamp,
            "age": round(self.age, 6),
            "dropped": self.dropped,
            "timings": {stage: round(spent, 3) for stage, spent in self.timings.items()},
        }
