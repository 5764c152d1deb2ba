"""Frames and the room in Rerun: a live window, or a recording to open later."""

from __future__ import annotations

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from roombox.environment import default_variable
from roombox.errors import OutputError
from roombox.files import growing
from roombox.outputs.contract import Writer
from roombox.outputs.drawing import EDGE_COLOURS, WHITE
from roombox.outputs.overlay import caption
from roombox.room.face import FACE_COLOURS, TRIANGLES, Changes, Face

if TYPE_CHECKING:
    from roombox.result import Result
    from roombox.room.room import Room
    from roombox.sources.frame import Frame

# Rerun's only switch that leaves the user's settings alone. The window reads it as it starts.
_without_analytics = partial(default_variable, "CI", "1")

try:
    with _without_analytics():
        import rerun as rr
        import rerun.blueprint as blueprint
except ImportError as error:
    raise OutputError(f'the viewer needs Rerun ({error}): pip install "roombox[viewer]"') from error

_JPEG_QUALITY = 80
_SURFACE_BRIGHTNESS = 0.45
_FLUSH_SECONDS = 10.0


@contextmanager
def _relayed(target: Path, failures: list[OSError]) -> Iterator[str]:
    """A pipe to the file that never refuses a write: after one fails, Rerun can hang the process."""
    with target.open("wb") as file:
        reading, writing = os.pipe()
        pipe = os.fdopen(reading, "rb", buffering=0)

        def relay() -> None:
            try:
                shutil.copyfileobj(pipe, file)
            except OSError as error:
                failures.append(error)
                while pipe.read(1 << 16):
                    pass

        thread = threading.Thread(target=relay, daemon=True)
        thread.start()
        try:
            yield f"/dev/fd/{writing}"
        finally:
            os.close(writing)
            thread.join()
            pipe.close()
        if failures:
            raise failures[0]


class Viewer(Writer):
    """Opens Rerun's window at the first result or, given a path, records to that .rrd file instead."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__()
        self._path = None if path is None else Path(path)
        if self._path and self._path.suffix.lower() != ".rrd":
            raise OutputError(f"cannot record the view as {path}: end its name in .rrd")
        if not self._path and sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
            raise OutputError("there is no display for the viewer: record it (--view FILE.rrd) and open that elsewhere")
        with _without_analytics():
            self._recording = rr.RecordingStream("roombox", recording_id=os.urandom(16).hex())
        self._count = 0
        self._failures: list[OSError] = []
        self._start: float | None = None
        self._faces: tuple[Face, ...] = ()

    def write(self, frame: Frame, result: Result) -> None:
        if not self._count:
            self._connect()
        if self._failures:
            with self._explaining_failures():
                raise self._failures[0]
        self._recording.set_time("frame", sequence=self._count)
        self._count += 1
        if result.timestamp is not None:
            self._start = result.timestamp if self._start is None else self._start
            self._recording.set_time("time", duration=float(result.timestamp - self._start))
        status = f"{caption(result)}\n{result.room.size_text if result.room else 'no room'}"
        self._recording.log("status", rr.TextDocument(status))
        self._log_picture(frame, result)
        self._log_camera(result.room)
        self._log_faces(result.room.faces if result.room else ())

    def _connect(self) -> None:
        left = blueprint.Vertical(
            blueprint.Spatial2DView(origin="picture"), blueprint.TextDocumentView(origin="status"), row_shares=[6, 1]
        )
        views = blueprint.Horizontal(left, blueprint.Spatial3DView(origin="room"))
        layout = blueprint.Blueprint(views, collapse_panels=True)
        with self._explaining_failures(), _without_analytics():
            if self._path:
                target = self._held.enter_context(growing(self._path))
                pipe = self._held.enter_context(_relayed(target, self._failures))
                self._recording.save(pipe, default_blueprint=layout)
            else:
                self._recording.spawn(default_blueprint=layout, hide_welcome_screen=True)
        self._held.callback(self._disconnect)
        self._recording.log("room", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)

    def _disconnect(self) -> None:
        """A recording is whole after this. A window stays open."""
        with self._explaining_failures():
            try:
                self._recording.flush(timeout_sec=_FLUSH_SECONDS)
            finally:
                self._recording.disconnect()

    def _log_picture(self, frame: Frame, result: Result) -> None:
        jpeg = cv2.imencode(".jpg", frame.image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1]
        self._recording.log("picture", rr.EncodedImage(contents=jpeg.tobytes(), media_type="image/jpeg"))
        edges = result.layout.edges if result.layout else ()
        # Rerun has pixel corners at whole numbers, where we have their centres.
        lines = [edge.points + 0.5 for edge in edges]
        colours = [EDGE_COLOURS[edge.label][::-1] for edge in edges]
        self._recording.log("picture/edges", rr.LineStrips2D(lines, colors=colours, radii=rr.Radius.ui_points(1.5)))

    def _log_camera(self, room: Room | None) -> None:
        if room is None:
            self._recording.log("room/camera", rr.Clear())
            self._recording.log("room/camera/lens", rr.Clear())
            return
        pose, camera = room.room_from_camera, room.camera
        self._recording.log("room/camera", rr.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3]))
        lens = rr.Pinhole(
            focal_length=(camera.fx, camera.fy),
            principal_point=(camera.cx + 0.5, camera.cy + 0.5),
            resolution=camera.size,
            image_plane_distance=0.4,
            color=WHITE,
        )
        self._recording.log("room/camera/lens", lens)

    def _log_faces(self, faces: tuple[Face, ...]) -> None:
        # Not the result's own changes: a caller may show only some of the results.
        changes, self._faces = Changes.between(self._faces, faces), faces
        for face_id in changes.removed:
            self._recording.log(["room", "faces", face_id], rr.Clear())
        for face in faces:
            if face.id in changes.added + changes.updated:
                colour = FACE_COLOURS[face.label][::-1]
                # Only the inner side is drawn, so the nearer walls do not hide the room.
                surface = rr.Mesh3D(
                    vertex_positions=face.corners,
                    triangle_indices=TRIANGLES,
                    albedo_factor=np.multiply(colour, _SURFACE_BRIGHTNESS).astype(np.uint8),
                    face_rendering=rr.components.MeshFaceRendering.Front,
                )
                outline = rr.LineStrips3D([face.corners[[0, 1, 2, 3, 0]]], colors=colour, radii=rr.Radius.ui_points(1))
                self._recording.log(["room", "faces", face.id], surface, outline)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, ValueError) as error:
            if self._path:
                raise OutputError(f"cannot write {self._path}: {error}. Choose another place") from error
            raise OutputError(f"cannot reach Rerun's window: {error}. Record instead, with --view FILE.rrd") from error
