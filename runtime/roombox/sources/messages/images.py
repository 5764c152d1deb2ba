"""Pixels from sensor_msgs Image and CompressedImage, without cv_bridge.

Any object with the message's fields will do: rclpy's, rospy's or a bag reader's.
"""

from __future__ import annotations

import io
import re
from typing import Any

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.sources.pictures import as_image, check_size, decode, to_8_bits

DEPTH_ENCODINGS = ("16uc1", "32fc1")
TRANSPORT = re.compile(r"/(compressed|compressedDepth|ffmpeg|foxglove)$")
"""What image_transport adds to a topic's name."""
# By the names of the codecs and of FFmpeg's encoders for them.
_VIDEO_CODECS = {"H.264": r"[hx]\.?264|\bavc", "H.265": r"[hx]\.?265|hevc", "VP9": r"vp9", "AV1": r"av1"}
# OpenCV names a mosaic by its second row's second and third pixels; ROS, by its top left four.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_ANY_DEPTH = {
    "mono": (1, None),
    "bgr": (3, None),
    "bgra": (4, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{mosaic}": (1, conversion) for mosaic, conversion in _BAYER.items()},
}
# Encoding -> numpy type of a sample, samples a pixel, and the conversion to BGR.
_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{f"{name}{bits}": (f"u{bits // 8}", *rest) for name, rest in _ANY_DEPTH.items() for bits in (8, 16)},
    **{f"8uc{channels}": ("u1", channels, None) for channels in (1, 3, 4)},
    **dict.fromkeys(("uyvy", "yuv422"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), ("u1", 2, cv2.COLOR_YUV2BGR_YUYV)),
    "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21),
    "nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12),
}
# compressedDepth puts a format number and two float32 parameters before its PNG.
_DEPTH_HEADER_BYTES = 12


def encoding_of(message: Any) -> str:
    """In lower case. For a compressed message, that of the original; empty where it is not stated."""
    if hasattr(message, "encoding"):
        return message.encoding.lower()
    return message.format.split(";")[0].strip().lower() if ";" in message.format else ""


def video_codec_of(message: Any) -> str | None:
    """Where the message is one packet of a video."""
    stated = (message.encoding if hasattr(message, "encoding") else message.format).lower()
    return next((codec for codec, names in _VIDEO_CODECS.items() if re.search(names, stated)), None)


def image_from_message(message: Any) -> np.ndarray:
    """An Image or CompressedImage as uint8 BGR. It may share the message's memory."""
    encoding = encoding_of(message)
    if encoding in DEPTH_ENCODINGS:
        raise InputError(f"the message holds depth ({encoding.upper()}), not a picture: use a colour or grey topic")
    if codec := video_codec_of(message):
        raise InputError(f"the message is a packet of {codec} video, not a whole picture: use a decoded topic")
    if not hasattr(message, "encoding"):
        return _decompressed_image(message, encoding)
    if encoding not in _ENCODINGS:
        raise InputError(f"the image encoding {message.encoding!r} is not supported: publish rgb8, bgr8 or mono8")
    sample, channels, conversion = _ENCODINGS[encoding]
    planar = encoding.startswith("nv")
    if ((planar or channels == 2) and message.width % 2) or (planar and message.height % 2):
        raise InputError(f"a {encoding} image cannot be {message.width}x{message.height}: publish even sides")
    pixels = _samples(message, sample, channels, message.height * 3 // 2 if planar else message.height)
    pixels = pixels if sample == "u1" else to_8_bits(pixels)
    return as_image(pixels if conversion is None else cv2.cvtColor(pixels, conversion))


def depth_from_message(message: Any) -> np.ndarray:
    """A depth Image or CompressedImage as float32 metres, NaN where unknown. Integers are millimetres (REP 118)."""
    encoding = encoding_of(message)
    if not hasattr(message, "encoding"):
        depth = _decompressed_depth(message, encoding)
    elif encoding in (*DEPTH_ENCODINGS, "mono16"):
        depth = _samples(message, "f4" if encoding == "32fc1" else "u2", 1, message.height)[..., 0]
    else:
        raise InputError(f"the depth image is {message.encoding!r}: use a 16UC1 or 32FC1 topic")
    # The RealSense SDK's recorder states its unit.
    unit = (getattr(message, "depth_units", 0) or 0.001) if depth.dtype.kind == "u" else 1
    with np.errstate(over="ignore", invalid="ignore"):
        metres = depth.astype(np.float32) * np.float32(unit)
    metres[~(np.isfinite(metres) & (metres > 0))] = np.nan
    return metres


def _samples(message: Any, sample: str, channels: int, rows: int) -> np.ndarray:
    """A view of the message's data without its row padding: rows x width x channels."""
    check_size(message.width, message.height, "the image message")
    dtype = np.dtype(sample).newbyteorder(">" if message.is_bigendian else "<")
    data = np.frombuffer(message.data, np.uint8)
    row_bytes = message.width * channels * dtype.itemsize
    # Some drivers count the colour plane of NV21 into `step`.
    step = message.width if rows > message.height and message.step * message.height == len(data) else message.step
    if step < row_bytes or len(data) < step * rows:
        raise InputError(
            f"a {message.width}x{message.height} {message.encoding} message has {len(data)} bytes in rows of {step}, "
            f"but needs {rows} rows of at least {row_bytes}: fix its publisher"
        )
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    return np.ndarray((rows, message.width, channels), dtype, data, strides=strides)


def _decompressed_image(message: Any, encoding: str) -> np.ndarray:
    # The calibration describes the sensor's own rows and columns, so EXIF must not turn them.
    image = as_image(decode(io.BytesIO(message.data), f"the {message.format!r} message", upright=False)[0])
    # image_transport states what it handed to the encoder, unless that was the original. For JPEG, Humble's turns
    # a mosaic grey first.
    stored = message.format.lower().partition("compressed")[2].strip()
    if mosaic := re.fullmatch(r"bayer_(rggb|bggr|gbrg|grbg)\d+", stored or encoding):
        return cv2.cvtColor(image[..., 0], _BAYER[mosaic[1]])
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if stored.startswith("rgb") else image


def _decompressed_depth(message: Any, encoding: str) -> np.ndarray:
    if "rvl" in message.format:
        raise InputError("RVL-compressed depth is not supported: set the publisher's compressedDepth format to png")
    data = bytes(message.data)
    start = _DEPTH_HEADER_BYTES if "compressedDepth" in message.format else 0
    values = decode(io.BytesIO(data[start:]), f"the {message.format!r} message", upright=False)[0]
    if values.dtype != np.uint16:
        raise InputError(f"the {message.format!r} message does not hold 16-bit depth: use a compressedDepth topic")
    if encoding == "32fc1" and start:
        scale, offset = np.frombuffer(data, "<f4", 2, offset=4)
        with np.errstate(all="ignore"):
            return np.where(values > 0, scale / (values - offset), np.nan)
    return values
