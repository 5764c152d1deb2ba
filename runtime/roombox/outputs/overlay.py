"""A result drawn over its picture."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from roombox.engines.maps import Surface
from roombox.layout.confidence import STILL_CONFIDENT
from roombox.layout.layout import Layout
from roombox.layout.topologies import Region
from roombox.outputs.drawing import DARK, EDGE_COLOURS, FONT, SHIFT, WHITE, fixed_point, scale_of
from roombox.outputs.room_overlay import draw_room
from roombox.result import Result

_STATE_COLOURS = {"tracking": (115, 200, 0), "limited": (66, 228, 240), "lost": (0, 94, 230)}
_TINTS = np.zeros((256, 1, 3), np.uint8)
_TINTS[Region.FLOOR], _TINTS[Region.CEILING] = EDGE_COLOURS["wall-floor"], EDGE_COLOURS["wall-ceiling"]
_TINTS[Region.MIDDLE], _TINTS[Region.LEFT], _TINTS[Region.RIGHT] = (233, 180, 86), (178, 114, 0), (115, 158, 0)
_DOOR, _WINDOW = len(Region) + 1, len(Region) + 2
_TINTS[_DOOR], _TINTS[_WINDOW] = (0, 94, 213), (66, 228, 240)
_WALLS = np.array([Region.MIDDLE] * 256, np.uint8)
_WALLS[[Region.LEFT, Region.RIGHT]] = Region.LEFT, Region.RIGHT
_SURFACE_TINTS = np.zeros(256, np.uint8)
_SURFACE_TINTS[[Surface.FLOOR, Surface.CEILING, Surface.DOOR, Surface.WINDOW]] = (
    Region.FLOOR,
    Region.CEILING,
    _DOOR,
    _WINDOW,
)
_TINT_OPACITY = 0.3


def draw_layout(image: np.ndarray, layout: Layout) -> np.ndarray:
    """A copy of a uint8 BGR picture with the layout's faces tinted and its edges and corners drawn."""
    return _draw_edges(_tinted(image, _faces(layout, _tint_size(image))), layout)


def _draw_edges(canvas: np.ndarray, layout: Layout) -> np.ndarray:
    width = max(1, round(2.5 * scale_of(canvas)))
    rim = max(1, width // 3)
    lines = [fixed_point(edge.points) for edge in layout.edges]
    cv2.polylines(canvas, lines, False, DARK, width + 2 * rim, cv2.LINE_AA, SHIFT)
    for edge, line in zip(layout.edges, lines, strict=True):
        cv2.polylines(canvas, [line], False, EDGE_COLOURS[edge.label], width, cv2.LINE_AA, SHIFT)
    for corner in fixed_point(layout.corners).tolist():
        for radius, colour in ((2 * width + rim, DARK), (2 * width, WHITE)):
            cv2.circle(canvas, corner, radius << SHIFT, colour, cv2.FILLED, cv2.LINE_AA, SHIFT)
    return canvas


def draw_result(image: np.ndarray, result: Result) -> np.ndarray:
    """A copy of a uint8 BGR picture with the surfaces, the layout, the room's sizes and plan, and the state."""
    layout, size = result.layout, _tint_size(image)
    tints = _faces(layout, size) if layout else np.zeros(size[::-1], np.uint8)
    if result._surfaces:
        shown = result._surfaces.labels(size)
        tints = np.where(shown == Surface.WALL, cv2.LUT(tints, _WALLS), cv2.LUT(shown, _SURFACE_TINTS))
    canvas = _tinted(image, tints)
    # The pose may be well tracked while this picture's box is a guess.
    trusted = layout is not None and layout.confidence >= STILL_CONFIDENT
    if trusted and layout:
        _draw_edges(canvas, layout)
    elif layout:
        for edge in layout.edges:
            thin = max(1, round(0.7 * scale_of(image)))
            cv2.polylines(canvas, [fixed_point(edge.points)], False, EDGE_COLOURS[edge.label], thin, cv2.LINE_AA, SHIFT)
    if result.room:
        # A doubtful layout's edges may not be the room's.
        draw_room(canvas, result.room, layout if trusted and result.state == "tracking" else None)
    _draw_badge(canvas, caption(result), _STATE_COLOURS[result.state])
    return canvas


def caption(result: Result) -> str:
    """The state in words, such as "limited: low confidence"."""
    return f"{result.state}: {result.reason.value.replace('_', ' ')}" if result.reason else result.state


def _tint_size(image: np.ndarray) -> tuple[int, int]:
    """Tints are worked out in blocks of a few pixels."""
    step = max(1, round(2 * scale_of(image)))
    return -(-image.shape[1] // step), -(-image.shape[0] // step)


def _faces(layout: Layout, size: tuple[int, int]) -> np.ndarray:
    edges = tuple(replace(edge, points=(edge.points + 0.5) * size / layout.size - 0.5) for edge in layout.edges)
    # A curved layout's mask keeps its own size.
    return cv2.resize(replace(layout, edges=edges, size=size).mask(), size, interpolation=cv2.INTER_NEAREST_EXACT)


def _tinted(image: np.ndarray, tints: np.ndarray) -> np.ndarray:
    """A copy, untouched where the row of _TINTS is 0."""
    height, width = image.shape[:2]

    def enlarged(small: np.ndarray) -> np.ndarray:
        rows = cv2.resize(small, (width, len(small)), interpolation=cv2.INTER_NEAREST_EXACT)
        # Copying whole rows is faster than resizing.
        return rows[(2 * np.arange(height) + 1) * len(small) // (2 * height)]

    canvas = enlarged(cv2.applyColorMap(tints, _TINTS))
    cv2.addWeighted(canvas, _TINT_OPACITY, image, 1 - _TINT_OPACITY, 0, dst=canvas)
    return cv2.copyTo(image, enlarged((tints == 0).view(np.uint8)), canvas)


def _draw_badge(canvas: np.ndarray, text: str, colour: tuple[int, int, int]) -> None:
    full_width = cv2.getTextSize(text, FONT, 1, 1)[0][0] + 140
    font_scale = min(max(0.55 * scale_of(canvas), 0.4), canvas.shape[1] / full_width)
    weight = max(1, round(2 * font_scale))
    (width, height), _ = cv2.getTextSize(text, FONT, font_scale, weight)
    centre = round(1.6 * height)
    start = centre + round(0.8 * height)
    cv2.line(canvas, (centre, centre), (start + width - height // 4, centre), DARK, max(2 * height, 1), cv2.LINE_AA)
    cv2.circle(canvas, (centre, centre), round(0.4 * height), colour, cv2.FILLED, cv2.LINE_AA)
    cv2.putText(canvas, text, (start, centre + round(0.35 * height)), FONT, font_scale, WHITE, weight, cv2.LINE_AA)
