"""A Camera from one camera's entries in a calibration file."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.camera_files import names
from roombox.geometry.camera_files.fields import Fields
from roombox.geometry.camera_files.lens import coefficients_in, lens_of, stated_model
from roombox.small_files import excerpt

Size = tuple[float, float]
_MOST_SKEW = 0.01
_NO_SIZE = (
    "the file does not say at which picture size it was calibrated: "
    "give `size=(width, height)` to Camera.load, or --camera-size WIDTHxHEIGHT to the command"
)


def camera_from_fields(fields: Fields, size: Size | None) -> Camera:
    model = stated_model(fields)
    size = stated_size(fields) or size
    key = fields.find((*names.MATRIX, *names.FX, *names.NERF))
    matrix = _matrix(fields, key) if key in names.MATRIX else _matrix_from_parts(fields, size)
    coefficients, model = coefficients_in(fields, model)
    camera = camera_from_matrix(size or _size_around(matrix[2], matrix[5]), matrix, coefficients, model)
    if camera.cx > 2 * camera.width or camera.cy > 2 * camera.height:
        raise InputError(
            f"the principal point is far outside a picture of {camera.width:g}x{camera.height:g}: "
            "give the pictures' size as image_width and image_height"
        )
    return camera


def camera_from_matrix(
    size: Sequence[Any], matrix: Sequence[float], distortion: Sequence[float], distortion_model: str
) -> Camera:
    """From a row-major camera matrix and any tool's name for the lens model."""
    fx, _, cx, _, fy, cy, *_ = matrix
    if fx == 0:
        raise InputError("the camera matrix is zero, which means uncalibrated: run `roombox calibrate camera`")
    width, height = size
    return Camera(width, height, fx, fy, cx, cy, *lens_of(distortion, distortion_model))


def stated_size(fields: Fields) -> Size | None:
    key = fields.find((names.WIDTH[0], *names.SIZE[:3], *names.WIDTH, *names.SIZE))
    if key in names.WIDTH:
        return fields.number((key,)), fields.number((names.HEIGHT[names.WIDTH.index(key)],))
    if key and (match := re.fullmatch(r"(\d+)x(\d+)", "".join(fields.entries[key][:3]))):
        return float(match[1]), float(match[2])
    if key and len(fields.entries[key]) > 1:
        width, height = fields.numbers(key, 2)
        return width, height
    return None


def _matrix(fields: Fields, key: str) -> list[float]:
    values = fields.numbers(key, 9, 12, 16, *([4] if "intrinsics" in key else []))
    if len(values) == 4:
        fx, fy, cx, cy = values
        return [fx, 0, cx, 0, fy, cy]
    if len(values) > 9 and values[10] == 1:  # Padded with a fourth column.
        values = [*values[0:3], *values[4:7], *values[8:11]]
    if values[2] == values[5] == 0:  # Open3D writes it by columns.
        values = [*values[0::3], *values[1::3], *values[2::3]]
    zeros = abs(values[1]) <= _MOST_SKEW * abs(values[0]) and values[3] == values[6] == values[7] == 0
    if abs(values[0]) > 0 and not (zeros and len(values) == 9 and values[8] in (0, 1)):
        shown = excerpt(" ".join(f"{value:g}" for value in values))
        raise InputError(f"{key} is {shown}: a camera matrix is fx 0 cx, 0 fy cy, 0 0 1")
    return values


def _matrix_from_parts(fields: Fields, size: Size | None) -> list[float]:
    if not fields.find(names.NERF):
        fx, fy, cx, cy = (fields.number(each) for each in (names.FX, names.FY, names.CX, names.CY))
        return [fx, 0, cx, 0, fy, cy]
    if size is None:
        raise InputError(_NO_SIZE)
    width, height = size

    def focal(direct: tuple[str, ...], angle: str, side: float) -> float:
        """A transforms.json may give no more than the field of view."""
        return fields.number(direct) if fields.find(direct) else side / 2 / math.tan(fields.number((angle,)) / 2)

    fx = focal(names.FX, "cameraanglex", width)
    fy = focal(names.FY, "cameraangley", height) if fields.find((*names.FY, "cameraangley")) else fx
    cx = fields.number(names.CX) if fields.find(names.CX) else width / 2
    cy = fields.number(names.CY) if fields.find(names.CY) else height / 2
    return [fx, 0, cx - 0.5, 0, fy, cy - 0.5]


def _size_around(cx: float, cy: float) -> Size:
    """A fitted principal point says too little. One set to the very centre, as 319.5 or 320, gives the size."""
    if cx % 4 == cy % 2 == 0 or (cx % 4, cy % 2) == (3.5, 1.5):
        return 2 * math.ceil(cx), 2 * math.ceil(cy)
    raise InputError(_NO_SIZE)
