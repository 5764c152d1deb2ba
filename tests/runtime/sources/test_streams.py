import os
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

import roombox
from roombox.errors import InputError
from roombox.redaction import redact
from roombox.sources import live, streams
from roombox.sources.open import open_source

pytestmark = pytest.mark.usefixtures("no_proxy")


@pytest.fixture
def no_proxy(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)


def write_video(path, image, count):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, image.shape[1::-1])
    for _ in range(count):
        video.write(image)
    video.release()


@pytest.fixture
def start_server(tmp_path):
    servers = []

    def start(protocol, port, image):
        path = tmp_path / f"{len(servers)}.{'jpg' if protocol == 'http' else 'mp4'}"
        if protocol == "http":
            cv2.imwrite(str(path), image)
        else:
            write_video(path, image, 1)
            data = path.read_bytes()
            header = data[data.index(b"\0\0\1\xb0") :]
            frame = data[data.index(b"mdat") + 4 : data.index(b"moov") - 4]
            path.write_bytes(header[: header.index(b"\0\0\1\xb2")] + frame)
        command = [sys.executable, Path(__file__).with_name("stream_server.py"), protocol, str(port), path]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        return servers[-1], int(servers[-1].stdout.readline())

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.mark.parametrize("protocol", ["http", "rtsp"])
def test_tracking_resumes_when_the_server_is_back(start_server, room_picture, protocol, caplog, capfd):
    server, port = start_server(protocol, 0, room_picture)
    source = open_source(f"{protocol}://admin:hunter2@127.0.0.1:{port}/live")
    watchdog = threading.Timer(60, source.close)
    watchdog.start()
    mirrored = np.ascontiguousarray(room_picture[:, ::-1])
    restart = threading.Timer(0.5, start_server, (protocol, port, mirrored))
    times, resumed = [], False
    try:
        with roombox.Tracker(threads=1) as tracker:
            for frame, result in tracker.stream_frames(source):
                times.append(result.timestamp)
                if len(times) == 3:
                    server.kill()
                    restart.start()
                if resumed := cv2.absdiff(frame.image, mirrored).mean() < 5 and result.state == "tracking":
                    break
    finally:
        watchdog.cancel()
    assert resumed
    assert (np.diff(times) > 0).all()
    assert "dropped out" in caplog.text
    assert "is back" in caplog.text
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr())


def test_a_file_on_a_web_server_ends(tmp_path):
    write_video(tmp_path / "clip.mp4", np.zeros((48, 64, 3), np.uint8), 5)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = open_source(f"http://127.0.0.1:{server.server_port}/clip.mp4")
        assert not source.live
        assert len(list(source)) == 5
        server.shutdown()


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://camera:554/live", "rtsp://camera:554/live"),
        ("rtsp://me:p@ss/w?rd!@camera/live", "rtsp://***@camera/live"),
        ("rtsp://me:two words@camera/live", "rtsp://***@camera/live"),
        ("rtsp://camera/user=me&password=secret&channel=1", "rtsp://camera/user=me&password=***"),
        ("http://camera/video?pwd=se!cret", "http://camera/video?***"),
        ("me:secret@camera/live", "***@camera/live"),
        ("rtspsrc location=rtsp://me:secret@camera ! decodebin", "rtspsrc location=rtsp://***@camera ! decodebin"),
        ('rtspsrc user-pw="a b" ! decodebin', "rtspsrc user-pw=*** ! decodebin"),
        ("cannot read rtsp:/me:secret@camera/live: no such file", "cannot read rtsp:/***@camera/live: no such file"),
        ("invalid value: 'me:secret@camera'", "invalid value: '***@camera'"),
        ("cannot open http://camera/v?key=secret: check it", "cannot open http://camera/v?***: check it"),
        (
            "C:/Users/me@work/a.jpg is empty: is it there? Copy it",
            "C:/Users/me@work/a.jpg is empty: is it there? Copy it",
        ),
    ],
)
def test_secrets_are_hidden(address, shown):
    assert redact(address) == shown


class DeadCapture:
    def read(self):
        return False, None

    def get(self, _):
        return 0

    def release(self):
        pass


def test_reconnecting_backs_off_until_closed(monkeypatch):
    source = live.LiveSource(DeadCapture(), DeadCapture, "camera")
    waits = []
    monkeypatch.setattr(source._closed, "wait", lambda wait: waits.append(wait) or (len(waits) == 8 and source.close()))
    assert list(source) == []
    assert waits == pytest.approx([0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 5, 5])


def test_a_pipeline_gets_a_sink_that_keeps_the_newest_frame(monkeypatch):
    opened = []
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: True)
    monkeypatch.setattr(DeadCapture, "isOpened", lambda _: True, raising=False)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *arguments: opened.append(arguments) or DeadCapture())
    assert open_source("nvarguscamerasrc ! nvvidconv ! video/x-raw,format=BGRx").live
    assert opened[0][0].endswith(
        "BGRx ! videoconvert ! video/x-raw,format=BGR ! appsink drop=true max-buffers=1 sync=false"
    )
    assert opened[0][1] == cv2.CAP_GSTREAMER


def test_an_opencv_without_gstreamer_says_so(monkeypatch):
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
    with pytest.raises(InputError, match="built without GStreamer"):
        open_source("videotestsrc ! appsink")


@pytest.mark.parametrize("use", [roombox.estimate, roombox.Camera.load, roombox.Room.load])
def test_a_url_in_place_of_a_file_keeps_its_password(use):
    with pytest.raises(roombox.RoomboxError) as caught:
        use("rtsp://me:hunter2@camera/live")
    assert "camera/live" in str(caught.value) and "hunter2" not in repr(caught.value)


@pytest.mark.skipif(not streams._SINCE_4_7, reason="an older OpenCV opens one thing at a time")
def test_a_stalled_url_holds_up_no_other_opening(tmp_path):
    """In a process of its own, as OpenCV reads its settings once."""
    write_video(tmp_path / "clip.mp4", np.zeros((48, 64, 3), np.uint8), 5)
    script = """if True:
        import os, sys, threading, roombox
        stalled = threading.Thread(target=roombox.open_source, args=sys.argv[1:2])
        stalled.start()
        input()
        print(len(list(roombox.open_source(sys.argv[2]))), stalled.is_alive(), flush=True)
        os._exit(0)
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/live"
        command = [sys.executable, "-c", script, url, tmp_path / "clip.mp4"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as process, server.accept()[0]:
            printed = process.communicate("\n", timeout=streams.TIMEOUT_SECONDS - 2)[0]
    assert printed == "5 True\n"


def test_an_old_opencv_is_given_only_what_it_can_set(monkeypatch):
    opened = []
    monkeypatch.setattr(streams, "_SINCE_4_7", False)
    monkeypatch.delattr(cv2, "CAP_PROP_N_THREADS", raising=False)
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: True)
    monkeypatch.setattr(DeadCapture, "isOpened", lambda _: True, raising=False)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *arguments: opened.append(arguments[2]) or DeadCapture())
    open_source("rtsp://camera/live")
    open_source("v4l2src ! jpegdec")
    assert opened == [[cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 10_000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 10_000], []]
    assert "OPENCV_FFMPEG_CAPTURE_OPTIONS" not in os.environ
