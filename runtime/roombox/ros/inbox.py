"""Where a node's callbacks leave their messages for its tracking loop. Only the newest image is kept."""

from __future__ import annotations

import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from roombox.sources.messages.frames import LATE_DEPTH_SECONDS, closest_in_time, seconds_from_stamp
from roombox.stereo.source import SAME_MOMENT_SECONDS

_INFO_WAIT_SECONDS = 1.0
_KEPT_DEPTHS = 10


@dataclass(frozen=True)
class Delivery:
    image: Any
    info: Any | None
    depth: Any | None
    arrival: float
    """On time.monotonic's clock."""
    dropped: int
    right: Any | None = None


class Inbox:
    def __init__(self, expect_info: bool, depth_wait: float, right_wait: float = 0.0) -> None:
        self._expect_info, self._depth_wait, self._right_wait = expect_info, depth_wait, right_wait
        self._changed = threading.Condition()
        self._image: Any | None = None
        self._arrival, self._dropped = 0.0, 0
        self._info: Any | None = None
        self._depths: deque[Any] = deque(maxlen=_KEPT_DEPTHS)
        self._rights: deque[Any] = deque(maxlen=_KEPT_DEPTHS)

    def put_image(self, message: Any) -> None:
        with self._changed:
            self._dropped += self._image is not None
            self._image, self._arrival = message, time.monotonic()
            self._changed.notify()

    def put_info(self, message: Any) -> None:
        with self._changed:
            self._info = message
            self._changed.notify()

    def put_depth(self, message: Any) -> None:
        with self._changed:
            self._depths.append(message)
            self._changed.notify()

    def put_right(self, message: Any) -> None:
        with self._changed:
            self._rights.append(message)
            self._changed.notify()

    def take(self, timeout: float) -> Delivery | None:
        """The newest image, with its calibration and depth if they come soon enough. None if no image comes."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._image is not None, timeout):
                return None
            if self._expect_info:
                # Only once: a room begun with a guessed lens would be wrong, but many cameras send no calibration.
                self._changed.wait_for(lambda: self._info is not None, _INFO_WAIT_SECONDS)
                self._expect_info = False
            image: Any = self._image
            arrival, dropped = self._arrival, self._dropped
            self._image, self._dropped = None, 0
            seconds = seconds_from_stamp(image.header.stamp)
            depth = self._changed.wait_for(lambda: closest_in_time(self._depths, seconds), self._depth_wait)
            depth = depth or closest_in_time(self._depths, seconds, LATE_DEPTH_SECONDS)
            right = self._changed.wait_for(
                lambda: closest_in_time(self._rights, seconds, SAME_MOMENT_SECONDS), self._right_wait
            )
            return Delivery(image, self._info, depth, arrival, dropped, right)
