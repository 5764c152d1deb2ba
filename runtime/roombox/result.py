"""What roombox says about one frame."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

from roombox.layout.layout import Layout
from roombox.room.face import Changes
from roombox.room.room import Room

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
    """The frame does not follow from the last one. The room is kept for a moment, in case the view returns."""

    def __str__(self) -> str:
        return self.value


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
