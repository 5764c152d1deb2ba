import sys

import av
import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from roombox.errors import InputError

X264 = {"x264-params": "keyint=6:scenecut=0:b-adapt=0:bframes=0"}
B_FRAMES = {"x264-params": "keyint=6:scenecut=0:b-adapt=0:bframes=2"}


def packets(encoder="libx264", options=X264):
    """Picture n has the grey level 20 n."""
    context = av.CodecContext.create(encoder, "w")
    context.width, context.height, context.pix_fmt, context.framerate = 64, 48, "yuv420p", 10
    context.options, context.thread_count = dict(options), 1
    frames = [av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 * n, np.uint8), format="bgr24") for n in range(12)]
    for number, frame in enumerate(frames):
        frame.pts = number
    return [packet for frame in (*frames, None) for packet in context.encode(frame)]


def write(bag, packets, format="h264", kind="image", own_stamps=True):
    for number, packet in enumerate(packets):
        header = bag.header((packet.pts if own_stamps else number) / 10, "camera")
        data = np.frombuffer(bytes(packet), np.uint8)
        if kind == "foxglove":
            name, fields = "foxglove_msgs/CompressedVideo", (header.stamp, "camera", data, format)
            definition = "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format"
        elif kind == "ffmpeg":
            name, fields = "ffmpeg_image_transport_msgs/FFMPEGPacket", (header, 64, 48, format, 0, 0, False, data)
            definition = "std_msgs/Header h\nint32 x\nint32 y\nstring e\nuint64 pts\nuint8 flags\nbool b\nuint8[] data"
        else:
            name, fields = "sensor_msgs/CompressedImage", (header, format, data)
        if kind != "image" and not number:
            bag.store.register(get_types_from_msg(definition, name.replace("/", "/msg/")))
        bag.write("/camera/video", number / 10, bag.make(name, *fields))


def assert_pictures(frames, numbers):
    assert [round(frame.image.mean() / 20) for frame in frames] == list(numbers)
    assert [round(10 * (frame.timestamp % 100)) for frame in frames] == list(numbers)


@pytest.mark.parametrize(
    ("encoder", "options", "format", "kind", "own_stamps"),
    [
        ("libx264", X264, "h264", "image", True),
        ("libx264", B_FRAMES, "H264", "image", True),
        ("libx264", B_FRAMES, "h264", "image", False),
        ("libx264", X264, "h264_nvenc", "ffmpeg", True),
        ("libx265", {"x265-params": "log-level=none:pools=none"}, "h265", "foxglove", True),
        ("libvpx-vp9", {}, "vp9", "foxglove", True),
        ("libsvtav1", {"svtav1-params": "lp=1", "preset": "12"}, "av1", "foxglove", False),
    ],
)
def test_each_picture_comes_with_its_stamp(record, encoder, options, format, kind, own_stamps):
    with record("mcap") as bag:
        write(bag, packets(encoder, options), format, kind, own_stamps)
    assert_pictures(bag.frames(), range(12))


@pytest.mark.parametrize("options", [X264, B_FRAMES])
def test_a_recording_that_starts_between_key_frames_begins_at_the_next(record, options):
    with record("db3") as bag:
        write(bag, packets(options=options)[2:])
        bag.image("/depth", 0.7, np.ones((48, 64), np.float32), "32FC1")
    frames = bag.frames()
    assert_pictures(frames, range(6, 12))
    assert [frame.depth is not None for frame in frames] == [False, True, False, False, False, False]


def test_what_cannot_be_decoded_is_named(record, monkeypatch):
    with record("db3") as bag:
        write(bag, packets()[1:5])
    with pytest.raises(InputError, match=r"H\.264 video with no whole key frame"):
        bag.frames()
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"H\.264.*`bags` extra"):
        bag.frames()
