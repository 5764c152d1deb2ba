"""A camera or stream, which has no end: when it drops out, it is opened again."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator

import cv2

from roombox.sources.capture import pixel_aspect, stated, with_square_pixels
from roombox.sources.frame import Frame
from roombox.sources.pictures import as_image

_log = logging.getLogger(__name__)
FIRST_WAIT, LONGEST_WAIT = 0.1, 5.0


class LiveSource:
    """Frames are stamped with the seconds since the source was opened, on a clock that reconnecting does not reset."""

    live = True
    frame_count: int | None = None
    camera_size: tuple[int, int] | None = None
    """See `open_source`."""

    def __init__(self, capture: cv2.VideoCapture, reconnect: Callable[[], cv2.VideoCapture], name: str) -> None:
        self._capture, self._reconnect, self._name = capture, reconnect, name
        self._closed = threading.Event()
        # Releasing a capture while another thread reads from it crashes the process.
        self._in_use = threading.Lock()
        self._start = time.monotonic()
        self.fps = stated(capture, cv2.CAP_PROP_FPS)

    def __iter__(self) -> Iterator[Frame]:
        wait = FIRST_WAIT
        try:
            while not self._closed.is_set():
                with self._in_use:
                    read, image = self._capture.read()
                    aspect = pixel_aspect(self._capture) if read else 1.0
                if read:
                    if wait > FIRST_WAIT:
                        _log.warning("%s is back", self._name)
                    wait = FIRST_WAIT
                    seconds = time.monotonic() - self._start
                    yield Frame(as_image(with_square_pixels(image, aspect, self.camera_size)), seconds)
                    continue
                if wait == FIRST_WAIT and not self._closed.is_set():
                    _log.warning("%s dropped out: reconnecting until it is back", self._name)
                self._release()
                if not self._closed.wait(wait):
                    self._capture = self._reconnect()
                wait = min(2 * wait, LONGEST_WAIT)
        finally:
            if self._closed.is_set():
                self._release()

    def close(self) -> None:
        """Returns at once. A read that is under way releases the device when it ends."""
        self._closed.set()
        self._release()

    def _release(self) -> None:
        if self._in_use.acquire(blocking=False):
            self._capture.release()
            self._in_use.release()
