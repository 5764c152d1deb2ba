"""COLMAP's cameras.txt and cameras.bin, under the names that a transforms.json gives to the same numbers."""

import io
import struct
from collections.abc import Sequence
from typing import Any

from roombox.errors import InputError
from roombox.small_files import excerpt

# In the order of their ids. Where there is no fl_y, it is fl_x.
_PARAMETERS = {
    "SIMPLE_PINHOLE": "fl_x cx cy",
    "PINHOLE": "fl_x fl_y cx cy",
    "SIMPLE_RADIAL": "fl_x cx cy k1",
    "RADIAL": "fl_x cx cy k1 k2",
    "OPENCV": "fl_x fl_y cx cy k1 k2 p1 p2",
    "OPENCV_FISHEYE": "fl_x fl_y cx cy k1 k2 k3 k4",
    "FULL_OPENCV": "fl_x fl_y cx cy k1 k2 p1 p2 k3 k4 k5 k6",
    "FOV": "fl_x fl_y cx cy omega",
    "SIMPLE_RADIAL_FISHEYE": "fl_x cx cy k1",
    "RADIAL_FISHEYE": "fl_x cx cy k1 k2",
    "THIN_PRISM_FISHEYE": "fl_x fl_y cx cy k1 k2 p1 p2 k3 k4 sx1 sy1",
}


def colmap_camera(model: str, values: Sequence[object]) -> dict[str, Any]:
    """`values` are the width, the height and the model's parameters."""
    if model not in _PARAMETERS:
        raise InputError(f"COLMAP's {excerpt(model)} model is not supported: calibrate as OPENCV or OPENCV_FISHEYE")
    names = ["w", "h", *_PARAMETERS[model].split()]
    if len(values) != len(names):
        raise InputError(f"a camera has {len(values)} numbers, but COLMAP's {model} needs {', '.join(names)}")
    return {"camera_model": model, **dict(zip(names, values, strict=True))}


def parse_colmap_binary(data: bytes) -> dict[str, Any]:
    file, models, cameras = io.BytesIO(data), dict(enumerate(_PARAMETERS)), {}

    def take(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    for _ in range(*take("<Q")):
        number, model_id, *size = take("<IiQQ")
        model = models.get(model_id, f"number {model_id}")
        parameters = take(f"<{len(_PARAMETERS.get(model, '').split())}d")
        cameras[f"camera {number}"] = colmap_camera(model, [*size, *parameters])
    return cameras
