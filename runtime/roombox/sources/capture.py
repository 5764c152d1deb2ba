"""Opening OpenCV's readers and writers without their chatter, which would repeat a URL's password."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2

_OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"
_SILENT = 0
_opening = threading.Lock()


@contextmanager
def quietly(ffmpeg_options: str | None = None) -> Iterator[None]:
    """OpenCV takes these settings only process-wide, so they last for one opening. The user's own variables win."""
    logging: Any = getattr(cv2.utils, "logging", cv2)  # Its place changed within OpenCV 4.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    with _opening:
        level = logging.getLogLevel()
        if "OPENCV_LOG_LEVEL" not in os.environ:
            logging.setLogLevel(_SILENT)
        ours = ffmpeg_options if _OPTIONS not in os.environ else None
        if ours:
            os.environ[_OPTIONS] = ours
        try:
            yield
        finally:
            logging.setLogLevel(level)
            if ours:
                del os.environ[_OPTIONS]


def stated(capture: cv2.VideoCapture, field: int) -> float | None:
    """A rate or count, or None where the container gives zero or nonsense."""
    value = capture.get(field)
    return value if math.isfinite(value) and 0 < value < 2**31 else None
