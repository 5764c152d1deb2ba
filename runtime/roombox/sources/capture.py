"""OpenCV's readers and writers: opened without their chatter, which would repeat a URL's password."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import cv2
import numpy as np

from roombox.environment import default_variable

_SILENT = 0
# Over UDP a lost packet smears the picture. By default FFmpeg studies a stream for 5 s, all of which becomes lag.
_LOW_LATENCY = "rtsp_transport;tcp|max_delay;0|analyzeduration;500000"
_LEAST_STRETCH, _MOST_STRETCH = 1.01, 3.0


class _Shared:
    """A process-wide setting that lasts while any thread needs it, and for which none waits on another."""

    def __init__(self, setting: Callable[[], AbstractContextManager[None]]) -> None:
        self._setting, self._held, self._users, self._counting = setting, ExitStack(), 0, threading.Lock()

    def __enter__(self) -> None:
        with self._counting:
            if not self._users:
                self._held.enter_context(self._setting())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._counting:
            self._users -= 1
            if not self._users:
                self._held.close()


@contextmanager
def _silence() -> Iterator[None]:
    logging: Any = getattr(cv2.utils, "logging", cv2)  # Its place changed within OpenCV 4.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    level = logging.getLogLevel()
    if "OPENCV_LOG_LEVEL" not in os.environ:
        logging.setLogLevel(_SILENT)
    try:
        # Or OpenCV holds one lock over every opening, however long a server takes to answer. It reads this once.
        with default_variable("OPENCV_FFMPEG_IS_THREAD_SAFE", "1"):
            yield
    finally:
        logging.setLogLevel(level)


# OpenCV takes these settings only process-wide. The user's own variables win.
quiet = _Shared(_silence)
low_latency = _Shared(lambda: default_variable("OPENCV_FFMPEG_CAPTURE_OPTIONS", _LOW_LATENCY))


def stated(capture: cv2.VideoCapture, field: int) -> float | None:
    """A rate or count, or None where the container gives zero or nonsense."""
    value = capture.get(field)
    return value if math.isfinite(value) and 0 < value < 2**31 else None


def pixel_aspect(capture: cv2.VideoCapture) -> float:
    """A pixel's width over its height, once the frame is upright."""
    width, height = stated(capture, cv2.CAP_PROP_SAR_NUM), stated(capture, cv2.CAP_PROP_SAR_DEN)
    if not (width and height and _LEAST_STRETCH < max(width / height, height / width) <= _MOST_STRETCH):
        return 1.0
    return height / width if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90 else width / height


def with_square_pixels(image: np.ndarray, aspect: float, calibrated: tuple[int, int] | None) -> np.ndarray:
    """Stretched as a player shows it, unless a calibration of this size describes the pixels as they are stored."""
    height, width = image.shape[:2]
    if aspect == 1 or (calibrated and math.isclose(calibrated[0] / calibrated[1], width / height, rel_tol=0.005)):
        return image
    return cv2.resize(image, (round(width * max(aspect, 1)), round(height / min(aspect, 1))))
