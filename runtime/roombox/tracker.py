"""The public way in: `Tracker` for a stream of frames, `estimate` for one picture."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Generator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from roombox.engines.choose import open_engine
from roombox.engines.contract import Engine
from roombox.errors import InputError, RoomboxError
from roombox.geometry.camera import Camera
from roombox.perception.inputs import PreparedFrame, prepare
from roombox.result import Result
from roombox.room.room import Room
from roombox.sources.frame import Frame, Source
from roombox.sources.pictures import as_image, read_picture
from roombox.stereo.rig import StereoRig
from roombox.tracking.estimator import Estimator
from roombox.tracking.prefetch import Prefetcher

if TYPE_CHECKING:
    Picture = str | os.PathLike[str] | np.ndarray
    SourceName = int | str | os.PathLike[str] | Source

_HIGHEST_CAMERA = 20.0


class Tracker:
    """Follows the room through one camera's frames. Use one tracker from one thread at a time.

    `model`: "fast", "accurate" or an ONNX file. `backend`: "auto", "tensorrt", "cuda" or "cpu". `precision`: "auto",
    "fp32", "fp16" or "int8". `camera`: without one, the focal length is estimated. `camera_height`: metres above the
    floor. `room`: a saved room to go on with, once the camera is found in it.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] = "fast",
        backend: str = "auto",
        precision: str = "auto",
        threads: int | None = None,
        camera: Camera | StereoRig | None = None,
        camera_height: float | None = None,
        room: Room | None = None,
    ) -> None:
        self._camera, self._estimator = _left_of(camera), _new_estimator(camera, camera_height, room)
        self.engine = open_engine(model, backend, precision, threads)
        self._closed = False

    def update(
        self,
        image: Picture,
        *,
        timestamp: float | None = None,
        world_from_camera: np.ndarray | None = None,
        gravity: np.ndarray | None = None,
        depth: np.ndarray | None = None,
        right: Picture | None = None,
    ) -> Result:
        """Take the next frame: a uint8 BGR or grey array, or a path.

        `timestamp` is in seconds; `world_from_camera` is the host's metric 4 x 4 pose; `gravity` points down, in
        camera axes; `depth` is z in metres, registered to the image, 0 or NaN where unknown; `right` is a
        StereoRig's other view.
        """
        return self.take(_frame(image, timestamp, world_from_camera, gravity, depth, right))

    def take(self, frame: Frame) -> Result:
        """As `update`, for a frame from `open_source`."""
        return self._estimator.update(self._prepare(frame))

    def stream(self, source: SourceName) -> Generator[Result, None, None]:
        """Results for a camera index, picture, folder, video, bag, URL or GStreamer pipeline."""
        with closing(self.stream_frames(source)) as pairs:
            for _, result in pairs:
                yield result

    def stream_frames(self, source: SourceName) -> Generator[tuple[Frame, Result], None, None]:
        """As `stream`, with each result's frame."""
        from roombox.sources.open import open_source
        from roombox.streaming import stream

        opened = open_source(source, camera_size=self._camera.size if self._camera else None)
        ahead = Prefetcher(self._prepare, self._estimator.update, opened.live)
        yield from stream(opened, ahead.perceive, ahead.follow)

    def _prepare(self, frame: Frame) -> PreparedFrame:
        if self._closed:
            raise RoomboxError("this tracker is closed: make a new one")
        return prepare(frame, self.engine, self._camera)

    def reset(self) -> None:
        """Forget the room. The next frame is solved cold, and its `changes` remove the old faces."""
        self._estimator.forget()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.engine.close()

    def __enter__(self) -> Tracker:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def estimate(
    image: Picture,
    *,
    model: str | os.PathLike[str] = "fast",
    backend: str = "auto",
    precision: str = "auto",
    threads: int | None = None,
    camera: Camera | StereoRig | None = None,
    camera_height: float | None = None,
    room: Room | None = None,
    timestamp: float | None = None,
    world_from_camera: np.ndarray | None = None,
    gravity: np.ndarray | None = None,
    depth: np.ndarray | None = None,
    right: Picture | None = None,
) -> Result:
    """Solve one picture cold, with the options of `Tracker` and its `update`. The engine is loaded once and reused."""
    estimator = _new_estimator(camera, camera_height, room)
    frame = _frame(image, timestamp, world_from_camera, gravity, depth, right)
    name = os.fspath(model) if isinstance(model, os.PathLike) else model
    # A model file that was written again is another model.
    written = Path(name).stat().st_mtime_ns if isinstance(name, str) and Path(name).is_file() else 0
    return estimator.update(
        prepare(frame, _shared_engine(name, backend, precision, threads, written), _left_of(camera))
    )


@lru_cache(maxsize=4)
def _shared_engine(model: str, backend: str, precision: str, threads: int | None, written: int) -> Engine:
    return open_engine(model, backend, precision, threads)


def _frame(
    image: Picture,
    timestamp: float | None,
    world_from_camera: np.ndarray | None,
    gravity: np.ndarray | None,
    depth: np.ndarray | None,
    right: Picture | None,
) -> Frame:
    if right is None and isinstance(image, str | os.PathLike):
        photo = read_picture(Path(image), reduced=True)
        return Frame(
            photo.image, timestamp, None, world_from_camera, gravity, depth, size=photo.size, focal=photo.focal
        )
    other = None if right is None else as_image(right)
    return Frame(as_image(image), timestamp, None, world_from_camera, gravity, depth, right=other)


def _left_of(camera: Camera | StereoRig | None) -> Camera | None:
    return camera.left if isinstance(camera, StereoRig) else camera


def _new_estimator(camera: Camera | StereoRig | None, camera_height: float | None, room: Room | None) -> Estimator:
    if camera is not None and not isinstance(camera, Camera | StereoRig):
        raise InputError(f"camera is {camera!r}: give a roombox.Camera or StereoRig, such as Camera.load(path)")
    if camera_height is not None and not (
        isinstance(camera_height, numbers.Real) and math.isfinite(camera_height) and 0 < camera_height < _HIGHEST_CAMERA
    ):
        raise InputError(f"camera_height is {camera_height!r}: give metres, above 0 and under {_HIGHEST_CAMERA:g}")
    if room is not None and not isinstance(room, Room):
        raise InputError(f"room is {room!r}: give a roombox.Room, such as Room.load(path)")
    if room is not None and (room.scale_source is None or (room.world_from_room is None and not room._places)):
        raise InputError(
            "this room has no metres, or neither host poses nor saved views, so it cannot be found again: leave it out"
        )
    if isinstance(camera, StereoRig):
        from roombox.tracking.stereo_depth import StereoDepth

        return Estimator(camera_height, room, StereoDepth(camera))
    return Estimator(camera_height, room)
