"""A recording: frames with the times that its container gives them, turned upright."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

import cv2

from roombox.errors import InputError
from roombox.sources.capture import pixel_aspect, quiet, stated, with_square_pixels
from roombox.sources.frame import Frame
from roombox.sources.pictures import as_image, check_size

_log = logging.getLogger(__name__)
# OpenCV reports a damaged frame and the end alike; only a long run of failures is the end.
_FAILURES_AT_THE_END = 100
_USUAL_FPS = 30.0
# FFmpeg would show any text file as ANSI art.
_TEXT_CODEC = int.from_bytes(b"ansi", "little")


class VideoSource:
    live = False
    camera_size: tuple[int, int] | None = None
    """See `open_source`."""

    def __init__(self, capture: cv2.VideoCapture, name: str) -> None:
        self._capture, self._name = capture, name
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
            raise self._unreadable()
        width, height = stated(capture, cv2.CAP_PROP_FRAME_WIDTH), stated(capture, cv2.CAP_PROP_FRAME_HEIGHT)
        if width and height:
            check_size(int(width), int(height), name)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        count = stated(capture, cv2.CAP_PROP_FRAME_COUNT)
        self.frame_count = int(count) if count else None
        self.fps = stated(capture, cv2.CAP_PROP_FPS)

    @staticmethod
    def from_file(path: Path) -> VideoSource:
        with quiet:
            # Absolute, so that FFmpeg cannot take the start of "12:30.mp4" for a protocol.
            return VideoSource(cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG), str(path))

    def __iter__(self) -> Iterator[Frame]:
        period = 1 / (self.fps or _USUAL_FPS)
        aspect = pixel_aspect(self._capture)
        last: float | None = None
        failures = 0
        while failures < _FAILURES_AT_THE_END:
            read, image = self._capture.read()
            if not read:
                failures += 1
                continue
            failures = 0
            time = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # Raw streams have no times, and joined recordings start theirs again.
            last = time if last is None or time > last else last + period
            yield Frame(as_image(with_square_pixels(image, aspect, self.camera_size)), last)
        if last is None:
            raise self._unreadable()
        duration = (self.frame_count or 0) * period
        if self._capture.isOpened() and last + max(0.5, 0.05 * duration) + period < duration:
            _log.warning("%s ends after %.1f of its %.1f s: it is cut short or damaged", self._name, last, duration)

    def close(self) -> None:
        self._capture.release()

    def _unreadable(self) -> InputError:
        return InputError(
            f"{self._name} is damaged, or not a picture or video that roombox reads: "
            "give a JPEG, PNG or WebP picture, or a whole video such as H.264 in MP4"
        )
