"""Calibration files as ROS, OpenCV and Kalibr write them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from roombox.camera import Camera, LensModel
from roombox.errors import InputError
from roombox.files import replacing

MAX_BYTES = 4 * 2**20
_FORMATS = "give a ROS camera_info, OpenCV FileStorage or Kalibr file, or make one with `roombox calibrate camera`"
_LENS_MODELS: dict[str, LensModel] = {
    **dict.fromkeys(("", "none", "plumb_bob", "rational_polynomial", "radtan"), "pinhole"),
    **dict.fromkeys(("equidistant", "equi", "fisheye"), "fisheye"),
}
# The names that ROS and OpenCV's samples give to a camera matrix and its distortion.
_SINGLE_KEYS = (("camera_matrix", "distortion_coefficients"), ("cameramatrix", "distcoeffs"), ("k", "d"))
_PAIR_KEYS = (("m", "d"), ("k", "d"), ("cameramatrix", "distcoeffs"))


def read_camera(path: str | os.PathLike[str], index: int, size: tuple[int, int] | None) -> Camera:
    with reading(path, _FORMATS):
        return camera_from_document(read_document(Path(path)), index, size)


def camera_from_document(document: dict[str, Any], index: int, size: tuple[int, int] | None) -> Camera:
    if any(re.fullmatch(r"cam\d+", key) for key in document):
        return _from_kalibr(document, index)
    return _from_matrices(document, index, size)


@contextmanager
def reading(path: str | os.PathLike[str], remedy: str) -> Iterator[None]:
    """Turn whatever goes wrong with a calibration file into an InputError."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path of the calibration file") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path} has no {error}: {remedy}") from error
    except yaml.MarkedYAMLError as error:
        place = f" near line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path} is damaged{place} or not a calibration file ({error.problem}): {remedy}") from error
    except (yaml.YAMLError, ElementTree.ParseError, AttributeError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged or not a calibration file: {remedy}") from error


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


def camera_from_matrix(
    size: Sequence[Any], matrix: Sequence[float], distortion: Sequence[float], distortion_model: str
) -> Camera:
    """From a row-major camera matrix and the name that ROS or Kalibr gives to the lens model."""
    fx, _, cx, _, fy, cy, *_ = matrix
    if fx == 0:
        raise InputError("the camera matrix is zero, which means uncalibrated: run `roombox calibrate camera`")
    if distortion_model not in _LENS_MODELS:
        raise InputError(
            f"the distortion model {distortion_model!r} is not supported: "
            "calibrate as plumb_bob (radtan), rational_polynomial or equidistant"
        )
    model = _LENS_MODELS[distortion_model]
    # Tools pad the list with zeros: to 5 for a fisheye, and to 14 for OpenCV's rational model.
    longest = 4 if model == "fisheye" else 12 if any(distortion[8:]) else 8
    coefficients = distortion if any(distortion[longest:]) else distortion[:longest]
    width, height = size
    return Camera(width, height, fx, fy, cx, cy, tuple(coefficients), model)


def read_document(path: Path) -> dict[str, Any]:
    """The top level, with lower-case keys. Every value stays a string, so no tag in a file builds an object."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"a calibration file may hold {MAX_BYTES >> 20} MiB at most: {_FORMATS}")
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    if text.lstrip().startswith("<"):
        document = _from_xml(ElementTree.fromstring(text.lstrip()))
    else:
        # OpenCV's first line is not YAML, and `ros2 topic echo` ends each message with a separator.
        text = re.sub(r"%YAML[^\r\n]*", "", text).expandtabs(2).replace("\N{NO-BREAK SPACE}", " ")
        document = next(filter(None, yaml.load_all(text, yaml.BaseLoader)), None)
    return {key.lower(): value for key, value in document.items()}


def _from_xml(element: ElementTree.Element) -> Any:
    if len(element):
        return {child.tag: _from_xml(child) for child in element}
    words = (element.text or "").split()
    return words[0] if len(words) == 1 else words


def _from_kalibr(document: dict[str, Any], index: int) -> Camera:
    if f"cam{index}" not in document:
        names = ", ".join(key for key in document if key.startswith("cam"))
        raise InputError(f"there is no cam{index}: choose the number of one of {names}")
    entry = document[f"cam{index}"]
    if entry["camera_model"] != "pinhole":
        raise InputError(
            f"Kalibr's {entry['camera_model']} model is not supported: calibrate as pinhole-radtan or pinhole-equi"
        )
    fx, fy, cx, cy = numbers_in(entry["intrinsics"])
    distortion = numbers_in(entry.get("distortion_coeffs", []))
    return camera_from_matrix(entry["resolution"], (fx, 0, cx, 0, fy, cy), distortion, entry["distortion_model"])


def _from_matrices(document: dict[str, Any], index: int, size: tuple[int, int] | None) -> Camera:
    numbered = [(f"{matrix}{number}", f"{lens}{number}") for number in (1, 2) for matrix, lens in _PAIR_KEYS]
    found = [keys for keys in (*_SINGLE_KEYS, *numbered) if keys[0] in document]
    if not found:
        raise KeyError("camera_matrix")
    if index not in range(len(found)):
        raise InputError(f"there is no camera {index}: the file holds {len(found)}, numbered from 0")
    matrix_key, distortion_key = found[index]
    matrix = numbers_in(document[matrix_key])
    if len(matrix) != 9:
        raise InputError(f"{matrix_key} has {len(matrix)} numbers: a camera matrix needs 9")
    # An unknown name for the coefficients must not pass for a lens without distortion.
    distortion_key = next((key for key in (distortion_key, *document) if _names_distortion(key, document)), "")
    distortion = numbers_in(document.get(distortion_key, []))
    model = document.get("distortion_model", "fisheye" if document.get("fisheye_model") == "1" else "")
    return camera_from_matrix(_size(document, size), matrix, distortion, model)


def _names_distortion(key: str, document: dict[str, Any]) -> bool:
    return key in document and re.fullmatch(r"d\d?|dist(ortion)?_?(coef\w*)?", key) is not None


def _size(document: dict[str, Any], given: tuple[int, int] | None) -> Sequence[Any]:
    for prefix in ("image_", ""):
        if f"{prefix}width" in document:
            return document[f"{prefix}width"], document[f"{prefix}height"]
    size = document.get("cameraresolution") or document.get("image_size") or given
    if size is None:
        raise InputError(
            "the file does not say at which picture size it was calibrated: "
            "give `size=(width, height)` to Camera.load, or --camera-size WIDTHxHEIGHT to the command"
        )
    return size


def numbers_in(node: Any) -> list[float]:
    values = node["data"] if isinstance(node, dict) else node
    if not isinstance(values, list):
        raise TypeError("not a list")
    return [float(value) for value in values]


def _ros_matrix(rows: list[list[float]]) -> dict[str, Any]:
    return {"rows": len(rows), "cols": len(rows[0]), "data": [value for row in rows for value in row]}
