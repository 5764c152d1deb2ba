"""Results as files. None is touched before the first result, and each is whole once closed."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import cv2
import numpy as np

from roombox.errors import InputError, OutputError, ScaleError
from roombox.files import check_space_left, growing, is_stream, replacing, writing
from roombox.outputs.contract import Writer
from roombox.outputs.overlay import draw_result
from roombox.result import Result
from roombox.room.room import Room
from roombox.sources.capture import quiet
from roombox.sources.frame import Frame

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
# The encoders that every build of OpenCV has: pip's has no H.264.
VIDEO_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
_LONGEST_VIDEO_SIDE = 4096
_FRAMES_BETWEEN_SPACE_CHECKS = 10


class JsonLinesWriter(Writer):
    """One result a line, to a file or, for None, to standard output. `named` adds each picture's file name."""

    def __init__(self, path: Path | None, named: bool = False) -> None:
        super().__init__()
        self._path, self._named = path, named
        self._file: TextIO | None = None

    def write(self, frame: Frame, result: Result) -> None:
        record = result.to_dict() | ({"name": frame.name} if self._named else {})
        with writing(self._path or "standard output"):
            if self._path and not self._file:
                target = self._held.enter_context(growing(self._path))
                self._file = self._held.enter_context(target.open("a", encoding="utf-8"))
            file = self._file or sys.stdout
            file.write(json.dumps(record, allow_nan=False) + "\n")
            file.flush()


class PictureWriter(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def write(self, frame: Frame, result: Result) -> None:
        save_picture(draw_result(frame.image, result), self._path)


class RoomWriter(Writer):
    """The last room, as a saved room, a glTF mesh or both."""

    def __init__(self, saved: Path | None, gltf: Path | None) -> None:
        super().__init__()
        self._saved, self._gltf = saved, gltf
        self._room: Room | None = None
        self._open = True

    def write(self, frame: Frame, result: Result) -> None:
        self._room = result.room or self._room

    def close(self) -> None:
        if not self._open:
            return
        self._open = False
        if self._room is None:
            raise InputError("no room was found, so none was saved: show the camera the floor and a corner of the room")
        if self._saved:
            self._room.save(self._saved)
        if self._gltf:
            self._room.save_gltf(self._gltf)

    def stop_short(self) -> None:
        self._saved, self._gltf = (None if path and path.is_file() else path for path in (self._saved, self._gltf))
        with suppress(InputError, ScaleError):
            self.close()


class VideoWriter(Writer):
    """A video of the first frame's size. Frames of another size are fitted into it."""

    def __init__(self, path: Path, fps: float) -> None:
        super().__init__()
        if path.suffix.lower() not in VIDEO_CODECS:
            raise OutputError(f"cannot write a video as {path}: end its name in {', '.join(VIDEO_CODECS)}")
        self._path, self._fps = path, fps
        self._video: cv2.VideoWriter | None = None
        self._target, self._size, self._count = path, (0, 0), 0

    def write(self, frame: Frame, result: Result) -> None:
        self.write_image(draw_result(frame.image, result))

    def write_image(self, image: np.ndarray) -> None:
        """Add a uint8 BGR picture as it is."""
        if self._video is None:
            height, width = image.shape[:2]
            scale = min(1, _LONGEST_VIDEO_SIDE / max(width, height))
            # Colour is stored at half resolution, so both sides must be even.
            self._size = (2 * round(width * scale / 2) or 2, 2 * round(height * scale / 2) or 2)
            self._video, self._target = self._held.enter_context(self._encoding())
        self._video.write(_fitted(image, self._size))
        self._count += 1
        if self._count % _FRAMES_BETWEEN_SPACE_CHECKS == 0:
            with writing(self._path):
                check_space_left(self._target)

    @contextmanager
    def _encoding(self) -> Iterator[tuple[cv2.VideoWriter, Path]]:
        codec = cv2.VideoWriter.fourcc(*VIDEO_CODECS[self._path.suffix.lower()])
        with growing(self._path) as target:
            stream = is_stream(target)
            if not stream:
                target.touch()  # OpenCV would not say why it cannot.
            with quiet:
                video = cv2.VideoWriter(str(target.absolute()), cv2.CAP_FFMPEG, codec, round(self._fps, 2), self._size)
            if not video.isOpened():
                raise OutputError(f"this OpenCV cannot encode {self._path}: try a .avi file, or a folder")
            try:
                yield video, target
            finally:
                video.release()
            check_space_left(target)
            # The disk may have been full for a while only, and OpenCV stores nothing after its first failure.
            if not stream and _stored_frames(target) < self._count:
                raise OutputError(f"{self._path} was not written whole: check that the disk has room")


def _stored_frames(path: Path) -> int:
    """Counted without decoding them. The header of a video that was cut short cannot be believed."""
    with quiet:
        capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, (cv2.CAP_PROP_FORMAT, -1))
    count = sum(iter(capture.grab, False))
    capture.release()
    return count


def encode_picture(image: np.ndarray, path: Path) -> bytes:
    """In the format that the name's ending asks for."""
    with quiet:
        try:
            encoded, data = cv2.imencode(path.suffix, image)
        except cv2.error:
            encoded = False
    if not encoded:
        raise OutputError(f"cannot encode a {image.shape[1]}x{image.shape[0]} picture as {path}: use .png")
    return data.tobytes()


def save_picture(image: np.ndarray, path: Path) -> None:
    """Unlike cv2.imwrite, it says why a write failed."""
    data = encode_picture(image, path)
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def _fitted(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    height, width = image.shape[:2]
    if (width, height) == size:
        return image
    scale = min(size[0] / width, size[1] / height)
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    canvas = np.zeros((size[1], size[0], 3), np.uint8)
    canvas[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return canvas
