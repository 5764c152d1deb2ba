"""The room's sizes and a small plan, drawn on a frame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from roombox.outputs.drawing import draw_label, scale_of
from roombox.outputs.plan import draw_plan

if TYPE_CHECKING:
    from roombox.layout.layout import Edge, Layout
    from roombox.room.room import Room

_INSET_SHARE, _SMALLEST_INSET = 0.3, 88
_SHORTEST_LABELLED_EDGE = 10
"""In heights of its label."""


def draw_room(canvas: np.ndarray, room: Room, layout: Layout | None = None) -> None:
    """In place, on the room's own frame: its size, an inset plan, and each known length on the layout's edges."""
    height, width = canvas.shape[:2]
    text = max(13 * scale_of(canvas), 9)
    margin = round(0.6 * text)
    side = max(round(_INSET_SHARE * min(width, height)), _SMALLEST_INSET)
    left, top = width, height
    if 2 * side < min(width, height):
        left, top = width - margin - side, height - margin - side
        canvas[top:-margin, left:-margin] = draw_plan(room, (side, side))
    # The unit of a room without metres is too long to repeat on every edge.
    for length, middle in _edge_lengths(room, layout, _SHORTEST_LABELLED_EDGE * text) if room.scale_source else ():
        # Clear of the size, on the left, and of the inset.
        if middle[1] < (height - 3 * text if middle[0] < left - 3 * text else top - text):
            draw_label(canvas, f"{length:.2f} m", middle, 0.9 * text)
    if min(width, height) > 6 * text:
        draw_label(canvas[:, :left], room.size_text, np.array([0, height]), text, margin=margin)


def _edge_lengths(room: Room, layout: Layout | None, shortest: float) -> Iterator[tuple[float, np.ndarray]]:
    """The whole length of each edge that has a known one and shows for `shortest` pixels, and its middle pixel."""
    size = room.size
    if len({face.index for face in room.faces}) < len(room.faces):
        size[:2] = np.nan  # In a room that is no box, a wall is not as long as the room.
    for edge in layout.edges if layout else ():
        length, count = size[_axis_of(edge, room)], len(edge.points)
        if np.isfinite(length) and np.linalg.norm(edge.points[-1] - edge.points[0]) > shortest:
            yield length, edge.points[[(count - 1) // 2, count // 2]].mean(axis=0)


def _axis_of(edge: Edge, room: Room) -> int:
    """The room's axis that an edge runs along: the one that lies in the plane through it and the camera."""
    if edge.label == "wall-wall":
        return 2
    first, last = room.camera.rays(edge.points[[0, -1]]) @ room.room_from_camera[:3, :3].T
    return int(np.abs(np.cross(first, last)[:2]).argmin())
