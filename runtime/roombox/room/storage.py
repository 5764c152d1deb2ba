"""Saved rooms: `Room.to_dict()` as JSON, with the format's name and version, and the places to relocalise by."""

import json
import os
from pathlib import Path
from typing import Any, get_args

import numpy as np

from roombox.errors import InputError
from roombox.files import replacing
from roombox.geometry.camera import Camera
from roombox.geometry.poses import as_pose
from roombox.room.face import AXES, SIDES, Face, label_of
from roombox.room.place import Place
from roombox.room.room import Room, ScaleSource
from roombox.small_files import excerpt, read_small_file

FORMAT, FORMAT_VERSION = "roombox.room", 2
"""Version 1 has no places, and at most one wall that faces each way."""
_LARGEST_FILE = 8 << 20


def save_room(room: Room, path: str | os.PathLike[str]) -> None:
    places = {"places": [place.to_dict(room._origin) for place in room._places]}
    stored = {"format": FORMAT, "version": FORMAT_VERSION} | room.to_dict() | places
    text = json.dumps(stored, indent=1, allow_nan=False)
    with replacing(Path(path)) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def load_room(path: str | os.PathLike[str]) -> Room:
    data = read_small_file(path, "saved room", _LARGEST_FILE)
    try:
        stored = json.loads(data)
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is {stored['format']!r}")
        if int(stored["version"]) <= FORMAT_VERSION:
            with np.errstate(all="raise", under="ignore"):  # An overflow would slip through the checks as NaN.
                return _room(stored)
    except (KeyError, TypeError, ValueError, ArithmeticError, RecursionError, InputError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else excerpt(error, 160)
        raise InputError(f"{path} is not a saved room ({cause}): give a file that Room.save wrote") from None
    raise InputError(f"{path} is a version {excerpt(stored['version'])} room: upgrade roombox to open it")


def _room(stored: dict[str, Any]) -> Room:
    if stored["scale_source"] not in (None, *get_args(ScaleSource)):
        raise ValueError(f"its scale_source is {stored['scale_source']!r}")
    faces, world = tuple(_face(face) for face in stored["faces"]), stored["world_from_room"]
    if len({face.id for face in faces}) < len(faces):
        raise ValueError("two of its faces have the same id")
    return Room(
        str(stored["id"]),
        faces,
        as_pose(stored["room_from_camera"], "room_from_camera"),
        Camera(**stored["camera"] | {"distortion": tuple(stored["camera"]["distortion"])}),
        bool(stored["focal_length_estimated"]),
        stored["scale_source"],
        None if world is None else as_pose(world, "world_from_room"),
        tuple(map(Place.from_dict, stored.get("places", ()))),
    )


def _face(stored: dict[str, Any]) -> Face:
    pose = as_pose(stored["room_from_face"], "room_from_face")
    polygon = np.array(stored["polygon"], dtype=float).reshape(4, 2)
    numbers = float(stored["confidence"]), float(stored["distance_uncertainty"])
    aligned = any(np.allclose(pose[:3, :3], axes) and stored["label"] == label_of(i) for i, axes in enumerate(AXES))
    if not aligned or not np.isfinite([*polygon.flat, *numbers]).all() or not set(stored["seen_edges"]) <= set(SIDES):
        raise ValueError(f"{stored['id']!r} is not square to the room")
    return Face(str(stored["id"]), stored["label"], pose, polygon, *numbers, tuple(stored["seen_edges"]))
