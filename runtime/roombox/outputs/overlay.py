"""A result drawn over its picture."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from roombox.layout.layout import Layout
from roombox.layout.topologies import Region
from roombox.outputs.drawing import DARK, EDGE_COLOURS, FONT, SHIFT, WHITE, fixed_point, scale_of
from roombox.outputs.room_overlay import draw_room
from roombox.result import Result

_STATE_COLOURS = {"tracking": (115, 200, 0), "limited": (66, 228, 240), "lost": (0, 94, 230)}
_TINTS = np.zeros((256, 1, 3), np.uint8)
_TINTS[Region.FLOOR], _TINTS[Region.CEILING] = EDGE_COLOURS["wall-floor"], EDGE_COLOURS["wall-ceiling"]
_TINTS[Region.MIDDLE], _TINTS[Region.LEFT], _TINTS[Region.RIGHT] = (233, 180, 86), (178, 114, 0), (115, 158, 0)
_TINT_OPACITY = 0.2


def draw_layout(image: np.ndarray, layout: Layout) -> np.ndarray:
    """A copy of a uint8 BGR picture with the layout's faces tinted and its edges and corners drawn."""
    canvas = _tints(layout, step=max(1, round(2 * scale_of(image))))
    cv2.addWeighted(canvas, _TINT_OPACITY, image, 1 - _TINT_OPACITY, 0, dst=canvas)
    width = max(1, round(2.5 * scale_of(image)))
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
    """A copy of a uint8 BGR picture with the layout, the room's sizes and plan, the state and its reason."""
    canvas = draw_layout(image, result.layout) if result.layout else image.copy()
    if result.room:
        # A doubtful layout's edges may not be the room's.
        draw_room(canvas, result.room, result.layout if result.state == "tracking" else None)
    _draw_badge(canvas, caption(result), _STATE_COLOURS[result.state])
    return canvas


def caption(result: Result) -> str:
    """The state in words, such as "limited: low confidence"."""
    return f"{result.state}: {result.reason.value.replace('_', ' ')}" if result.reason else result.state


def _tints(layout: Layout, step: int) -> np.ndarray:
    """Each pixel's face colour, worked out in blocks of `step` pixels. The edges' lines hide the steps."""
    width, height = layout.size
    size = (-(-width // step), -(-height // step))
    edges = tuple(replace(edge, points=(edge.points + 0.5) * size / layout.size - 0.5) for edge in layout.edges)
    # A curved layout's mask keeps its own size.
    mask = cv2.resize(replace(layout, edges=edges, size=size).mask(), size, interpolation=cv2.INTER_NEAREST_EXACT)
    rows = cv2.resize(cv2.applyColorMap(mask, _TINTS), (width, size[1]), interpolation=cv2.INTER_NEAREST_EXACT)
    # Copying whole rows is faster than resizing.
    return rows[(2 * np.arange(height) + 1) * size[1] // (2 * height)]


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
