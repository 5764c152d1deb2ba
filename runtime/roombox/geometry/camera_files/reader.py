"""Opening a calibration file, and picking one of its cameras."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.camera_files.fields import Fields, Sections, cameras_in, sections_of
from roombox.geometry.camera_files.intrinsics import Size, camera_from_fields, stated_size
from roombox.geometry.camera_files.syntax import parse
from roombox.small_files import excerpt, read_small_file

MAX_BYTES = 4 * 2**20
_LONGEST_NAME = 255


def read_camera(path: str | os.PathLike[str], index: int, size: Size | None) -> Camera:
    sections = read_sections(path)
    with blaming(path):
        cameras = cameras_at(sections, size)
        # Kalibr's numbers are in the names.
        chain = {int(each.name[3:]): each for each in cameras if re.fullmatch(r"cam\d{1,9}", each.name)}
        numbered = chain or dict(enumerate(cameras))
        if index not in numbered:
            raise InputError(f"there is no camera {index}: choose one of {excerpt(', '.join(map(str, numbered)))}")
        return camera_from_fields(numbered[index], size)


def read_sections(path: str | os.PathLike[str]) -> Sections:
    sections = _read_one(path)
    # VINS-Fusion keeps each camera in a file beside its settings.
    for camera in ("cam0", "cam1"):
        if name := " ".join(sections.get((), {}).get(f"{camera}calib", ())):
            sections[camera,] = _read_one(Path(path).parent / excerpt(name, _LONGEST_NAME)).get((), {})
    return sections


def cameras_at(sections: Sections, size: Size | None) -> list[Fields]:
    """A ZED or a RealSense lists each of its sizes. They are crops as well as scalings, so none stands for another."""
    cameras = cameras_in(sections)
    if not cameras:
        raise InputError(
            "it has no 'camera_matrix' or 'fx', so it is not a calibration that roombox reads: "
            "see docs/cameras.md for the formats, or make one with `roombox calibrate camera`"
        )
    modes: dict[Size, list[Fields]] = {}
    for each in cameras:
        is_mode = each.zed_mode or re.match(r"intrinsicof|rectified\d", each.name)
        if is_mode and (own := stated_size(each)) and all(own):
            modes.setdefault(own, []).append(each)
    if not modes or (size is None and len(modes) == 1):
        return next(iter(modes.values()), cameras)
    if size is None or tuple(size) not in modes:
        sizes = excerpt(", ".join(f"{width:g}x{height:g}" for width, height in modes), 200)
        raise InputError(
            f"it holds calibrations for {sizes}: give the size that you capture at, "
            "as `size=(width, height)` or --camera-size WIDTHxHEIGHT"
        )
    return modes[size[0], size[1]]


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Name the file in whatever is wrong with its contents."""
    try:
        with np.errstate(all="raise", under="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (ArithmeticError, ValueError) as error:
        raise InputError(f"{name}: its numbers cannot describe a camera ({excerpt(error)})") from error


def _read_one(path: str | os.PathLike[str]) -> Sections:
    data = read_small_file(path, "calibration", MAX_BYTES)
    with blaming(path):
        return sections_of(parse(data))
