"""Cameras, URLs and GStreamer pipelines, set for low latency."""

from __future__ import annotations

import re

import cv2

from roombox.errors import InputError
from roombox.redaction import redact
from roombox.sources.capture import low_latency, quiet, stated
from roombox.sources.frame import Source
from roombox.sources.live import LiveSource
from roombox.sources.video import VideoSource

TIMEOUT_SECONDS = 10
_TIMEOUTS = [
    cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
    TIMEOUT_SECONDS * 1000,
    cv2.CAP_PROP_READ_TIMEOUT_MSEC,
    TIMEOUT_SECONDS * 1000,
]
# Before 4.7, OpenCV has no setting for decoding threads, and fails a pipeline that is given timeouts.
_SINCE_4_7 = hasattr(cv2, "CAP_PROP_N_THREADS")
_NEWEST_FRAME_SINK = "videoconvert ! video/x-raw,format=BGR ! appsink drop=true max-buffers=1 sync=false"
_EVERY_FRAME_SINK = "videoconvert ! video/x-raw,format=BGR ! appsink sync=false"


def open_camera(device: int | str) -> Source:
    """A camera's index, or its device file."""

    def connect() -> cv2.VideoCapture:
        with quiet:
            capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if isinstance(device, str) else cv2.CAP_ANY)
            # One buffer would halve the frame rate, as the driver has none to fill while we read.
            capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
        return capture

    capture = connect()
    if not capture.isOpened():
        raise InputError(
            f"cannot open camera {device}: check that it is plugged in, that no other program is using it, "
            "and that you may read it (on Linux, the `video` group)"
        )
    return LiveSource(capture, connect, f"camera {device}")


def open_url(url: str) -> Source:
    def connect() -> cv2.VideoCapture:
        # Each further decoding thread holds back one more frame.
        one_thread = [cv2.CAP_PROP_N_THREADS, 1] if _SINCE_4_7 else []
        with quiet, low_latency:
            return cv2.VideoCapture(url, cv2.CAP_FFMPEG, [*_TIMEOUTS, *one_thread])

    capture, name = connect(), redact(url)
    if not capture.isOpened():
        raise InputError(f"cannot open {name}: check the address, the password and that the stream is running")
    if url.lower().startswith(("http", "file")) and stated(capture, cv2.CAP_PROP_FRAME_COUNT):
        return VideoSource(capture, name)
    return LiveSource(capture, connect, name)


def open_pipeline(pipeline: str) -> Source:
    name = f"pipeline `{redact(pipeline)}`"
    if not cv2.videoio_registry.hasBackend(cv2.CAP_GSTREAMER):
        raise InputError(
            f"cannot open {name}: this OpenCV was built without GStreamer, as pip's is. "
            "Use one that has it, such as JetPack's or Ubuntu's, or give a camera index or URL"
        )
    ends = re.search(r"filesrc\b|\bfile://|\bnum-buffers=\d", pipeline) is not None
    if "appsink" not in pipeline:
        pipeline = f"{pipeline} ! {_EVERY_FRAME_SINK if ends else _NEWEST_FRAME_SINK}"

    def connect() -> cv2.VideoCapture:
        with quiet:
            return cv2.VideoCapture(pipeline, cv2.CAP_GSTREAMER, _TIMEOUTS if _SINCE_4_7 else [])

    capture = connect()
    if not capture.isOpened():
        raise InputError(f"cannot open {name}: try it in gst-launch-1.0, ending in `! fakesink`, to see why")
    return VideoSource(capture, name) if ends else LiveSource(capture, connect, name)
