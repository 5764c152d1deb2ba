"""Writing a calibration as ROS does."""

from pathlib import Path
from typing import Any

import yaml

from roombox.errors import InputError
from roombox.files import replacing
from roombox.geometry.camera import Camera


def write_camera(camera: Camera, path: Path, name: str) -> None:
    """Write ROS camera_info YAML."""
    if len(camera.distortion) > 8:
        raise InputError("ROS has no thin-prism lens model: use at most 8 distortion coefficients")
    rational = len(camera.distortion) == 8
    model = "equidistant" if camera.model == "fisheye" else "rational_polynomial" if rational else "plumb_bob"
    count = {"equidistant": 4, "plumb_bob": 5, "rational_polynomial": 8}[model]
    rows = camera.matrix.tolist()
    document = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": name,
        "camera_matrix": _ros_matrix(rows),
        "distortion_model": model,
        "distortion_coefficients": _ros_matrix([[*camera.distortion, *[0.0] * count][:count]]),
        "rectification_matrix": _ros_matrix([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
        "projection_matrix": _ros_matrix([[*row, 0.0] for row in rows]),
    }
    with replacing(path) as scratch:
        scratch.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None), encoding="utf-8")


def _ros_matrix(rows: list[list[float]]) -> dict[str, Any]:
    return {"rows": len(rows), "cols": len(rows[0]), "data": [value for row in rows for value in row]}
