"""The `Face` objects that users see, made from the planes. One that has hardly moved stays the very same object."""

from dataclasses import replace

import numpy as np

from roombox.geometry.box import CEILING, FLOOR, OUTWARD
from roombox.geometry.poses import pose_of
from roombox.mapping.planes import Planes
from roombox.mapping.walls import joined
from roombox.room.face import AXES, NAMES, NEIGHBOURS, SIDES, Face, label_of

_REPUBLISH = 0.005
"""A face is updated once a corner has moved by this share of its distance from the origin."""
_SEEN_WALL = 1.5
"""Camera heights: how high a wall is drawn until the ceiling has been seen."""


def face_id(room_id: str, face: int, number: int = 0) -> str:
    return f"{room_id}:{NAMES[face]}" + (f".{number + 1}" if number else "")


def make_faces(
    room_id: str, planes: Planes, origin: np.ndarray, unit: float, pose_sigma: np.ndarray, before: tuple[Face, ...]
) -> tuple[Face, ...]:
    """Lengths are from `origin`, times `unit`. `pose_sigma` is the camera's own doubt along each axis."""
    old, ceiling, faces = {face.id: face for face in before}, planes.ceiling, []
    top = ceiling.centre if ceiling else planes.floor + max(_SEEN_WALL * planes.height, 2.0)
    floor_share = planes.floor_sigma / planes.height

    def add(face: int, number: int, corners: np.ndarray, support: float, sigma: float, met: set[int]) -> None:
        """`corners` are the low and high (x, y, z), and `met` the faces that it was seen to meet."""
        id = face_id(room_id, face, number)
        sigma = float(np.hypot(sigma, pose_sigma @ np.abs(OUTWARD[face])) * unit)
        seen = tuple(side for side, neighbour in zip(SIDES, NEIGHBOURS[face].tolist(), strict=True) if neighbour in met)
        faces.append(_face(id, face, (corners - origin) * unit, support / (support + 1), sigma, seen, old.get(id)))

    bounds = np.column_stack([planes.seen + np.array([[-0.1], [0.1]]), (planes.floor, top)])
    walled = np.full((2, 2), np.nan)
    for wall in planes.walls:
        ends, met = joined(wall, planes.walls)
        corners = np.array([[0, 0, planes.floor], [0, 0, top]])
        corners[:, wall.along], corners[:, 1 - wall.along] = ends, wall.offset * OUTWARD[wall.face].sum()
        meets = {FLOOR, *[CEILING] * bool(ceiling), *np.array([wall.along + 2, wall.along])[met].tolist()}
        sigma = wall.sigma if wall.measured else np.hypot(wall.sigma, floor_share * abs(wall.offset))
        add(wall.face, wall.number, corners, wall.support, sigma, meets)
        bounds = np.array([np.minimum(bounds[0], corners[0]), np.maximum(bounds[1], corners[1])])
        side = 1 - wall.face // 2, wall.face % 2
        walled[side] = np.fmax(walled[side], wall.offset)
    bounds[:, :2] = np.where(np.isnan(walled), bounds[:, :2], walled * [[-1], [1]])
    walls = {wall.face for wall in planes.walls}
    levels = [(FLOOR, planes.floor, planes.floor_support, planes.floor_sigma)]
    levels += [(CEILING, top, ceiling.support, ceiling.sigma)] if ceiling else []
    for face, z, support, sigma in levels:
        add(face, 0, np.column_stack([bounds[:, :2], (z, z)]), max(support, 1), sigma, walls)
    return tuple(faces)


def _face(
    id: str, face: int, corners: np.ndarray, confidence: float, sigma: float, seen: tuple[str, ...], old: Face | None
) -> Face:
    axes = AXES[face]
    (left, bottom, offset), (right, top, _) = np.sort(corners @ axes, axis=0)
    centre = old.room_from_face[:3, 3] @ axes[:, :2] if old else np.array([left + right, bottom + top]) / 2
    pose = pose_of(axes, axes @ (*centre, offset))
    polygon = np.array([(left, bottom), (right, bottom), (right, top), (left, top)]) - centre
    if old and seen == old.seen_edges and abs(confidence - old.confidence) < 0.05:
        moved = max(np.abs(polygon - old.polygon).max(), 2 * np.abs(pose - old.room_from_face).max())
        if moved < _REPUBLISH * np.abs(corners).max() and abs(sigma - old.distance_uncertainty) <= 0.2 * sigma:
            return old
    pose.flags.writeable = polygon.flags.writeable = False
    return Face(id, label_of(face), pose, polygon, float(confidence), sigma, seen)


def renewed(faces: tuple[Face, ...]) -> tuple[Face, ...]:
    """The same faces as new objects, which `Changes` then lists."""
    return tuple(replace(face) for face in faces)


def number_of(id: str) -> int:
    """The number that `face_id` was given."""
    suffix = id.rpartition(".")[2]
    return int(suffix) - 1 if suffix.isdecimal() and len(suffix) < 9 else 0
