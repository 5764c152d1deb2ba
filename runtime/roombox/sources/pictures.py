"""Pictures as people have them, in files or arrays, to the one form that the rest of roombox takes."""

from __future__ import annotations

import io
import os
import struct
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.sources.frame import Frame

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_PIXELS = 128_000_000
MAX_BYTES = 2**30
MIN_SIDE = 16
_LEAST_REDUCED_SIDE = 720
# Only these decoders are tried: some of Pillow's others hand the file to an outside program.
_SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "PPM": (".ppm", ".pgm", ".pnm"),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "AVIF": (".avif",),
}
SUFFIXES = frozenset({".heic", ".heif", ".hif"}.union(*_SUFFIXES_BY_FORMAT.values()))
FORMAT_NAMES = "JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or PPM"
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis")
_MOST_HEIF_BOXES = 16
_TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}


class Decoded(NamedTuple):
    pixels: np.ndarray
    """Grey or BGR, 8 or 16 bits."""
    size: tuple[int, int]
    focal: float | None


def as_image(picture: str | os.PathLike[str] | np.ndarray) -> np.ndarray:
    """A contiguous uint8 BGR array from a file, or from a grey, BGR or BGRA array of 8 or 16 bits.

    An array that is in that form already is returned as it is, not copied.
    """
    if isinstance(picture, (str, os.PathLike)):
        return read_picture(Path(picture)).image
    if not isinstance(picture, np.ndarray):
        raise InputError(f"the picture is of type {type(picture).__name__}: give a path or a uint8 BGR numpy array")
    channels = picture.shape[2] if picture.ndim == 3 else 1
    if picture.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise InputError(f"the picture has shape {picture.shape}: give height x width x 3 (BGR), or height x width")
    if picture.dtype.kind != "u" or picture.itemsize > 2:
        raise InputError(f"the picture has dtype {picture.dtype}: scale it to 0-255 and convert it to uint8")
    check_size(picture.shape[1], picture.shape[0], "the picture")
    image = np.ascontiguousarray(picture if picture.itemsize == 1 else to_8_bits(picture))
    return image if channels == 3 else cv2.cvtColor(image, _TO_BGR[channels])


def to_8_bits(samples: np.ndarray) -> np.ndarray:
    """Keep the top 8 bits in use: 10- and 12-bit sensors fill only the bottom of their 16."""
    return (samples >> max(int(samples.max()).bit_length() - 8, 0)).astype(np.uint8)


def check_size(width: int, height: int, name: str) -> None:
    if min(width, height) < MIN_SIDE:
        raise InputError(f"{name} is {width}x{height}, too small to show a room: each side needs {MIN_SIDE} pixels")
    if width * height > MAX_PIXELS:
        raise InputError(f"{name} is {width}x{height}, over the limit of {MAX_PIXELS // 10**6} megapixels: shrink it")


def heif_format(file: BinaryIO) -> str | None:
    """HEIC or AVIF, by the brands in the first box, which a video in MP4 has too. The file is left at its start."""
    head = file.read(64)
    file.seek(0)
    if head[4:8] != b"ftyp" or head[8:12] not in _HEIF_BRANDS:
        return None
    return "AVIF" if b"avi" in head[: int.from_bytes(head[:4], "big")] else "HEIC"


def _open(file: BinaryIO, name: str) -> ImageFile:
    from PIL import Image

    if heif_format(file) != "HEIC":
        return Image.open(file, formats=list(_SUFFIXES_BY_FORMAT))
    try:
        # Not registered with Pillow, where it would displace the plugin of the program that uses us.
        from pillow_heif import HeifImageFile
    except ImportError as error:
        raise InputError(f"{name} is a HEIC picture: pip install pillow-heif, or save it as JPEG") from error
    if _ends_early(file):
        raise EOFError  # libheif would leave the missing tiles blank.
    return HeifImageFile(file)


def _ends_early(file: BinaryIO) -> bool:
    """Whether a HEIF file stops inside its box of coded pixels."""
    end, place = file.seek(0, os.SEEK_END), 0
    for _ in range(_MOST_HEIF_BOXES):
        file.seek(min(place, end))
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        place += long_size if size == 1 else size
        if place > end:
            break
    file.seek(0)
    return place > end and kind == b"mdat"


def decode(file: BinaryIO, name: str, *, upright: bool = True, reduced: bool = False) -> Decoded:
    """An encoded picture, whose size is checked before any pixel is decoded.

    With `reduced`, a large JPEG's pixels come at a fraction of that size, which is several times quicker.
    """
    from PIL import Image, ImageOps

    from roombox.sources.exif import focal_length

    try:
        # Pillow warns of large pictures, which have our own limit, and of damaged EXIF, which is harmless.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            picture = _open(file, name)
            check_size(*picture.size, name)
            size = picture.size
            focal = focal_length(picture)
            if reduced:
                picture.draft(None, (_LEAST_REDUCED_SIDE,) * 2)
            as_stored = picture.size
            if upright:
                ImageOps.exif_transpose(picture, in_place=True)
            if picture.size != as_stored:
                size = size[::-1]
            if picture.mode.startswith("I"):
                return Decoded(np.asarray(picture).clip(0, 65535).astype(np.uint16), size, focal)
            if picture.mode == "F":
                raise InputError(f"{name} holds floating-point values: save it with 8 or 16 bits a channel")
            pixels = np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
            picture.close()
            return Decoded(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), size, focal)
    except Image.DecompressionBombError as error:
        raise InputError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels: shrink it") from error
    except InputError:
        raise
    except Exception as error:  # Each decoder has errors of its own, and bad tags surface as TypeError or KeyError.
        raise InputError(f"{name} is damaged or not a picture: give a whole {FORMAT_NAMES} file") from error


def read_picture(path: Path, *, reduced: bool = False) -> Frame:
    """For `reduced`, see `decode`."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise InputError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB for a picture: shrink it")
            whole = file if file.seekable() else io.BytesIO(file.read(MAX_BYTES))
            pixels, size, focal = decode(whole, str(path), reduced=reduced)
            return Frame(as_image(pixels), name=path.name, size=size if reduced else None, focal=focal)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Give the path of a picture") from error
