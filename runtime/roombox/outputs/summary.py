"""Results in plain words, for a person at a terminal."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from roombox.outputs.contract import Writer
from roombox.outputs.overlay import caption
from roombox.result import Reason, Result
from roombox.sources.frame import Frame

if TYPE_CHECKING:
    from roombox.room.room import Room


class SummaryWriter(Writer):
    """With `running`, a line for each picture, or for each second of a video. Totals and the room come last."""

    def __init__(self, show: Callable[[str], None], running: bool) -> None:
        super().__init__()
        self._show, self._running = show, running
        self._states: Counter[str] = Counter()
        self._reasons: Counter[Reason] = Counter()
        self._dropped = 0
        self._start: float | None = None
        self._second = -1
        self._room: Room | None = None

    def write(self, frame: Frame, result: Result) -> None:
        self._states[result.state] += 1
        self._reasons.update([result.reason] if result.reason else [])
        self._dropped += result.dropped
        # Pictures in a folder may show many rooms, and the last one's size would pass for that of all.
        self._room = result.room if frame.name else result.room or self._room
        time = frame.timestamp or 0.0
        self._start = time if self._start is None else self._start
        second = math.floor(time - self._start)
        if self._running and (frame.name or second != self._second):
            # A name that is not valid Unicode must not end the run.
            label = frame.name.encode(errors="replace").decode() if frame.name else f"{second} s"
            self._show(f"{label}: {describe(result)}")
        self._second = second

    def close(self) -> None:
        if self._states.total() > 1:
            counts = [f"{count} {state}" for state, count in self._states.most_common()]
            dropped = f"; {self._dropped} more dropped" if self._dropped else ""
            self._show(f"{self._states.total()} frames: {', '.join(counts)}{dropped}")
        if self._room:
            self._show(f"{'last room' if self._states.total() > 1 else 'room'}: {describe_room(self._room)}")
        for reason, count in self._reasons.most_common(1):
            if 2 * count > self._states.total():
                self._show(f"hint: {reason.advice}")


def describe(result: Result) -> str:
    layout = result.layout
    if layout is None:
        return caption(result)
    corners = " ".join(f"({x:.0f}, {y:.0f})" for x, y in layout.corners)
    return f"{caption(result)}, type {layout.type}, confidence {layout.confidence:.2f}, corners {corners}"


def describe_room(room: Room) -> str:
    if room.scale_source is None:
        return f"{room.size_text} (give --camera-height for metres)"
    return f"{room.size_text}, scaled by {room.scale_source.replace('_', ' ')}"
