"""The room from above: its walls and their lengths, the camera, and the sides not yet seen."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.geometry.box import FLOOR, OUTWARD
from roombox.outputs.drawing import DARK, FACE_COLOURS, SHIFT, WHITE, draw_label, fixed_point

if TYPE_CHECKING:
    from roombox.room.face import Face
    from roombox.room.room import Room

_FLOOR_COLOUR, _UNKNOWN_COLOUR = (58, 54, 52), (160, 160, 160)
_SMALLEST, _LARGEST = 64, 8192
_VIEW_REACH, _VIEW_OPACITY = 0.4, 0.5
# Round the picture's border and through its middle, as shares of its width and height.
_VIEW_GRID = np.stack(np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 5)), axis=2).reshape(-1, 2)
# For the walls at +x, +y, -x and -y: each end's x and y, as rows of (low, high).
_SIDE_ENDS = np.array([[(1, 0), (1, 1)], [(1, 1), (0, 1)], [(0, 1), (0, 0)], [(0, 0), (1, 0)]])


def draw_plan(room: Room, size: tuple[int, int] = (480, 480)) -> np.ndarray:
    """A uint8 BGR picture of (width, height), with the room's x to the right and its y up.

    An unseen side is dashed and marked "?", and its place means nothing. "3.2+" is a wall that may go on.
    """
    if np.shape(size) != (2,) or not all(isinstance(n, numbers.Integral) and _SMALLEST <= n <= _LARGEST for n in size):
        raise InputError(f"the plan's size is {size!r}: give (width, height), from {_SMALLEST} to {_LARGEST} pixels")
    canvas = np.empty((size[1], size[0], 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), size, DARK, cv2.FILLED)
    text = min(max(0.055 * min(size), 8), 0.11 * min(size))
    walls = [face for face in room.faces if face.label == "wall"]
    bounds = _bounds(room, walls)

    # Labels straddle the walls, and the unit goes underneath.
    space = np.subtract(size, (4.4 * text, 4 * text))
    zoom = (space / (bounds[1] - bounds[0])).min() * np.array([1, -1])
    origin = np.array([size[0] / 2, size[1] / 2 - 0.8 * text]) - zoom * bounds.mean(axis=0)
    outline, eye = origin + zoom * bounds, origin + zoom * room.room_from_camera[:2, 3]

    _draw_floor_and_view(canvas, room, outline, eye)
    thickness = max(2, round(text / 4))
    sides = outline[_SIDE_ENDS, (0, 1)]
    unseen = [side for side in range(FLOOR) if all(wall.index != side for wall in walls)]
    for side in unseen:
        _draw_dashes(canvas, sides[side], text / 2, thickness // 2)
    labels = [(side, "?", sides[side], _UNKNOWN_COLOUR) for side in unseen]
    for wall in walls:
        ends = origin + zoom * wall.corners[:2, :2]
        cv2.polylines(canvas, [fixed_point(ends)], False, FACE_COLOURS["wall"], thickness, cv2.LINE_AA, SHIFT)
        labels.append((wall.index, _length_text(wall, room, 1 if min(size) < 200 else 2), ends, WHITE))
    for _, label, ends, colour in sorted(labels, key=lambda each: each[0]):
        draw_label(canvas, label, ends.mean(axis=0), text, colour)
    unit = "metres" if room.scale_source else "camera heights"
    draw_label(canvas, unit, np.array([size[0] / 2, size[1]]), 0.9 * text, _UNKNOWN_COLOUR, 0.1 * text)
    for radius, colour in ((0.45 * text, DARK), (0.33 * text, WHITE)):
        cv2.circle(canvas, fixed_point(eye).tolist(), round(radius * (1 << SHIFT)), colour, -1, cv2.LINE_AA, SHIFT)
    return canvas


def _length_text(wall: Face, room: Room, decimals: int) -> str:
    length, whole = wall.extent[0], room.size[1 - wall.index % 2]
    if abs(length - whole) < 0.02 * whole:
        return f"{whole:.{decimals}f}"
    return f"{length:.{decimals}f}" if whole > 0 and {"left", "right"} <= set(wall.seen_edges) else f"{length:.1f}+"


def _bounds(room: Room, walls: list[Face]) -> np.ndarray:
    """The low and high (x, y) to draw. The floor is left out: where no wall ends it, it may reach very far."""
    eye = room.room_from_camera[:3, 3]
    points = np.concatenate([eye[None], *(wall.corners for wall in walls)])
    reach = (points @ OUTWARD[:FLOOR].T).max(axis=0)
    clearance = 0.2 * (np.ptp(points[:, :2], axis=0).max() or 1.0)
    reach = np.where(np.isin(range(FLOOR), [wall.index for wall in walls]), reach, reach + clearance)
    return np.array([-reach[2:], reach[:2]])


def _draw_floor_and_view(canvas: np.ndarray, room: Room, outline: np.ndarray, eye: np.ndarray) -> None:
    (left, bottom), (right, top) = outline.round().astype(int).tolist()
    floor = canvas[top : bottom + 1, left : right + 1]
    cv2.rectangle(floor, (0, 0), floor.shape[1::-1], _FLOOR_COLOUR, cv2.FILLED)
    rays = room.camera.rays(_VIEW_GRID * room.camera.size - 0.5) @ room.room_from_camera[:3, :3].T
    # The shadow of the whole cone of view is right for a camera that is rolled or looks straight down, too.
    shadow = np.nan_to_num(np.vstack([rays[:, :2], (0, 0)])) * (1, -1) * _VIEW_REACH * max(floor.shape)
    hull = cv2.convexHull(fixed_point(shadow + eye - (left, top)))
    colour = _VIEW_OPACITY * np.array(FACE_COLOURS["floor"]) + (1 - _VIEW_OPACITY) * np.array(_FLOOR_COLOUR)
    cv2.fillConvexPoly(floor, hull, colour.tolist(), cv2.LINE_AA, SHIFT)


def _draw_dashes(canvas: np.ndarray, ends: np.ndarray, length: float, thickness: int) -> None:
    count = round(float(np.linalg.norm(ends[1] - ends[0])) / (2 * length)) + 1
    dashes = fixed_point(np.linspace(ends[0], ends[1], 2 * count)).reshape(-1, 2, 2)
    cv2.polylines(canvas, list(dashes), False, _UNKNOWN_COLOUR, thickness, cv2.LINE_AA, SHIFT)
