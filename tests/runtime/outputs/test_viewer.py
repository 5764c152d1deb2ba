import importlib
import os
import subprocess
import sys
from collections import defaultdict

import cv2
import numpy as np
import pytest

from roombox import Layout, OutputError, Reason, Result
from roombox.sources.frame import Frame

RrdReader = pytest.importorskip("rerun.chunk").RrdReader
Viewer = importlib.import_module("roombox.outputs.viewer").Viewer
FRAME = Frame(np.full((48, 64, 3), (200, 100, 0), np.uint8))


def read(path):
    """{(entity, component): {frame: value}}."""
    logged = defaultdict(dict)
    for chunk in RrdReader(path).stream():
        batch = chunk.to_record_batch()
        for row in batch.select([name for name in batch.schema.names if name != "log_time"]).to_pylist():
            for component, value in row.items():
                if value is not None:
                    logged[chunk.entity_path.replace("\\", ""), component][row.get("frame")] = value
    return logged


def test_a_recording_holds_the_picture_the_camera_and_the_faces(make_room, tmp_path):
    room, other = make_room(), make_room([4], id="b", scale_source=None)
    layout = Layout.from_corners(10, np.array([(30, 0), (32, 47)]), (64, 48))
    with Viewer(tmp_path / "new" / "view.rrd") as viewer:
        viewer.write(FRAME, Result("tracking", None, layout, room, timestamp=1.8e9))
        viewer.write(FRAME, Result("tracking", None, layout, room, timestamp=1.8e9 + 1))
        viewer.write(FRAME, Result("lost", Reason.FEATURELESS, None))
        viewer.write(FRAME, Result("tracking", None, layout, other))
    logged = read(tmp_path / "new" / "view.rrd")

    jpeg = np.array(logged["/picture", "EncodedImage:blob"][3][0], np.uint8)
    np.testing.assert_allclose(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), FRAME.image, atol=3)
    edges = logged["/picture/edges", "LineStrips2D:strips"]
    assert (sorted(edges[0][0]), edges[2]) == ([[30.5, 0.5], [32.5, 47.5]], [])

    columns = np.reshape(logged["/room/camera", "Transform3D:mat3x3"][0], (3, 3))
    np.testing.assert_allclose(columns.T, room.room_from_camera[:3, :3], atol=1e-6)
    assert list(logged["/room/camera", "Clear:is_recursive"]) == [2]
    for face in room.faces:
        corners = logged[f"/room/faces/{face.id}", "Mesh3D:vertex_positions"]
        assert list(corners) == [0]
        np.testing.assert_allclose(corners[0], face.corners, atol=1e-6)
        assert list(logged[f"/room/faces/{face.id}", "Clear:is_recursive"]) == [2]
    assert list(logged["/room/faces/b:floor", "Mesh3D:vertex_positions"]) == [3]
    assert logged["/status", "TextDocument:text"][3] == ["tracking\n? x ? x ? camera heights"]


def test_a_long_recording_keeps_every_frame(tmp_path):
    with Viewer(tmp_path / "view.rrd") as viewer:
        for _ in range(250):
            viewer.write(FRAME, Result("lost", Reason.FEATURELESS, None))
    assert sorted(read(tmp_path / "view.rrd")["/picture", "EncodedImage:blob"]) == list(range(250))


def test_no_file_is_touched_before_the_first_result(tmp_path):
    Viewer(tmp_path / "view.rrd").close()
    assert not list(tmp_path.iterdir())


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "view.rrd").mkdir()
    with pytest.raises(OutputError, match="cannot write"), Viewer(tmp_path / "view.rrd") as viewer:
        viewer.write(FRAME, Result("lost", Reason.FEATURELESS, None))
    with pytest.raises(OutputError, match=r"end its name in \.rrd"):
        Viewer(tmp_path / "view.mp4")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_offers_a_recording(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(OutputError, match=r"FILE\.rrd"):
        Viewer()


def test_the_window_is_started_without_analytics(monkeypatch, tmp_path):
    inherited = []

    def spawn(recording, **options):
        inherited.append(subprocess.check_output([sys.executable, "-c", "import os; print(os.environ.get('CI'))"]))
        recording.save(tmp_path / "window.rrd")

    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("rerun.RecordingStream.spawn", spawn)
    with Viewer() as viewer:
        viewer.write(FRAME, Result("lost", Reason.FEATURELESS, None))
    assert inherited == [b"1\n"] and "CI" not in os.environ


def test_without_rerun_it_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rerun", None)
    monkeypatch.delitem(sys.modules, "roombox.outputs.viewer")
    with pytest.raises(OutputError, match=r"roombox\[viewer\]"):
        importlib.import_module("roombox.outputs.viewer")
