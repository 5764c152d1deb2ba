import array
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roombox import ros
from roombox.errors import InputError

Y, X = np.indices((24, 32))
BGR = np.dstack([40 + 2 * X, 120 + Y, 220 - X]).astype(np.uint8)
GREY = BGR[..., 2]
# Studio-range BT.601, which is what cameras send.
LUMA, U, V = np.moveaxis(BGR @ [[25, 112, -18], [129, -74, -94], [66, -38, 112]] / 256 + (16, 128, 128), 2, 0).round()


def message(pixels, encoding, padding=0, height=24):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    data = array.array("B", rows.tobytes())
    big = pixels.dtype.byteorder == ">"
    return SimpleNamespace(width=32, height=height, step=rows.shape[1], encoding=encoding, is_bigendian=big, data=data)


def mosaic(order):
    channels = np.array(["bgr".index(colour) for colour in order]).reshape(2, 2)
    return BGR[Y, X, channels[Y % 2, X % 2]]


def interleave(*planes):
    return np.dstack(planes).reshape(len(planes[0]), -1).astype(np.uint8)


UYVY = interleave(U[:, ::2], LUMA[:, ::2], V[:, ::2], LUMA[:, 1::2])
YUYV = interleave(LUMA[:, ::2], U[:, ::2], LUMA[:, 1::2], V[:, ::2])
ENCODED = {
    "bgr8": BGR,
    "rgb8": BGR[..., ::-1],
    "bgra8": np.dstack([BGR, GREY]),
    "rgba8": np.dstack([BGR[..., ::-1], GREY]),
    "rgb16": BGR[..., ::-1].astype(np.uint16) * 257,
    "8UC3": BGR,
    "mono8": GREY,
    "mono16": (GREY.astype(np.uint16) << 8).astype(">u2"),
    **dict.fromkeys(("uyvy", "yuv422"), UYVY),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), YUYV),
    "nv21": np.vstack([interleave(LUMA), interleave(V[::2, ::2], U[::2, ::2])]),
    "nv12": np.vstack([interleave(LUMA), interleave(U[::2, ::2], V[::2, ::2])]),
    **{f"bayer_{order}8": mosaic(order) for order in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer_grbg16": mosaic("grbg").astype(np.uint16) << 4,
}


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", ENCODED)
def test_encodings(encoding, padding):
    image = ros.image_from_message(message(ENCODED[encoding], encoding, padding))
    expected = np.dstack([GREY] * 3) if encoding.startswith("mono") else BGR
    assert image.dtype == np.uint8
    assert np.abs(image.astype(int) - expected).max() <= 4


@pytest.mark.parametrize(
    ("format", "pixels"),
    [
        ("png", BGR),
        ("rgb8; png compressed bgr8", BGR),
        ("rgb8; png compressed rgb8", BGR[..., ::-1]),
        ("bayer_rggb8; png compressed ", mosaic("rggb")),
        ("bayer_gbrg8; jpeg compressed bayer_gbrg8", mosaic("gbrg")),
        ("bayer_rggb8; jpeg compressed bgr8", BGR),
    ],
)
def test_compressed(format, pixels):
    image = ros.image_from_message(SimpleNamespace(format=format, data=cv2.imencode(".png", pixels)[1].tobytes()))
    assert np.abs(image.astype(int) - BGR).max() <= 4


def test_a_mosaic_that_the_transport_turned_grey_is_left_alone():
    stripes = (40 + 160 * (X % 2)).astype(np.uint8)
    data = cv2.imencode(".jpg", stripes, (cv2.IMWRITE_JPEG_QUALITY, 100))[1].tobytes()
    image = ros.image_from_message(SimpleNamespace(format="bayer_rggb8; jpeg compressed mono8", data=data))
    assert np.abs(image.astype(int) - stripes[..., None]).max() <= 2


def test_depth_is_in_metres_and_nan_where_unknown():
    millimetres = (100 * X).astype(np.uint16)
    metres = np.where(X > 0, X / 10, np.nan)
    inverse = cv2.imencode(".png", np.nan_to_num(5000 / metres - 400).round().astype(np.uint16))[1].tobytes()
    for depth in (
        message(millimetres, "16UC1", 3),
        message(np.nan_to_num(metres, nan=np.inf).astype(">f4"), "32FC1"),
        SimpleNamespace(
            format="16UC1; compressedDepth", data=bytes(12) + cv2.imencode(".png", millimetres)[1].tobytes()
        ),
        SimpleNamespace(format="32FC1; compressedDepth png", data=struct.pack("<iff", 0, 5000, -400) + inverse),
    ):
        np.testing.assert_allclose(ros.depth_from_message(depth), metres, rtol=1e-3)


@pytest.mark.parametrize(
    ("bad", "text"),
    [
        (message(BGR, "bgr8", height=25), "fix its publisher"),
        (message(GREY, "rgb8"), "fix its publisher"),
        (message(GREY, "64FC2"), "'64FC2' is not supported"),
        (SimpleNamespace(format="h264", data=b""), "H.264 video"),
        (message(GREY.astype(np.uint16), "16UC1"), "holds depth"),
        (message(GREY, "nv21", height=17), "even"),
        (SimpleNamespace(format="jpeg", data=b""), "damaged"),
    ],
)
def test_a_bad_message_is_named(bad, text):
    with pytest.raises(InputError, match=text):
        ros.image_from_message(bad)


SIDES = st.sampled_from([0, 1, 15, 16, 17, 18, 32, 2**16, 2**32 - 1])
NAMES = st.sampled_from([*ENCODED, "16UC1", "32FC1", "bayer_rrrr8", ""])
PNGS = [cv2.imencode(".png", pixels)[1].tobytes() for pixels in (BGR, GREY, (999 * X).astype(np.uint16))]
RAW = st.builds(
    SimpleNamespace,
    width=SIDES,
    height=SIDES,
    step=SIDES | st.sampled_from([64, 128, 256]),
    encoding=NAMES,
    is_bigendian=st.booleans(),
    data=st.builds(np.random.default_rng(0).bytes(8192).__getitem__, st.builds(slice, st.sampled_from([0, 384, 8192]))),
)
COMPRESSED = st.builds(
    SimpleNamespace,
    format=st.builds("{}; {}{}".format, NAMES, st.sampled_from(["png compressed ", "compressedDepth ", ""]), NAMES),
    data=st.builds(bytes.__add__, st.just(b"") | st.binary(min_size=12, max_size=12), st.sampled_from([b"", *PNGS])),
)


@settings(max_examples=400)
@given(RAW | COMPRESSED, st.sampled_from([ros.image_from_message, ros.depth_from_message]))
def test_any_message_is_read_or_refused(message, read):
    try:
        pixels = read(message)
    except InputError:
        return
    assert (pixels.dtype, pixels.shape[2:]) == (
        (np.uint8, (3,)) if read is ros.image_from_message else (np.float32, ())
    )
    assert not np.isinf(pixels).any()
