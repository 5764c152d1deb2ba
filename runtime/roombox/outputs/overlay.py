"""A result drawn over its picture."""

from __future__ import annotations

import cv2
import numpy as np

from roombox.layout.layout import Layout
from roombox.layout.topologies import Region
from roombox.result import Result

# BGR, from the Okabe-Ito palette, whose colours stay apart for colour-blind eyes.
EDGE_COLOURS = {"wall-floor": (0, 159, 230), "wall-wall": (233, 180, 86), "wall-ceiling": (167, 121, 204)}
_STATE_COLOURS = {"tracking": (115, 200, 0), "limited": (66, 228, 240), "lost": (0, 94, 230)}
_TINTS = np.zeros((256, 1, 3), np.uint8)
_TINTS[Region.FLOOR], _TINTS[Region.CEILING] = EDGE_COLOURS["wall-floor"], EDGE_COLOURS["wall-ceiling"]
_TINTS[Region.MIDDLE], _TINTS[Region.LEFT], _TINTS[Region.RIGHT] = (233, 180, 86), (178, 114, 0), (115, 158, 0)
_TINT_OPACITY = 0.2
_DARK, _WHITE = (24, 24, 24), (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
# Fractional bits: edges that snap to whole pixels shimmer in a video.
_SHIFT = 4


def draw_layout(image: np.ndarray, layout: Layout) -> np.ndarray:
    """A copy of a uint8 BGR picture with the layout's faces tinted and its edges and corners drawn."""
    canvas = cv2.applyColorMap(layout.mask(), _TINTS)
    cv2.addWeighted(canvas, _TINT_OPACITY, image, 1 - _TINT_OPACITY, 0, dst=canvas)
    width = max(1, round(2.5 * _scale(image)))
    rim = max(1, width // 3)
    lines = [_fixed_point(edge.points) for edge in layout.edges]
    cv2.polylines(canvas, lines, False, _DARK, width + 2 * rim, cv2.LINE_AA, _SHIFT)
    for edge, line in zip(layout.edges, lines, strict=True):
        cv2.polylines(canvas, [line], False, EDGE_COLOURS[edge.label], width, cv2.LINE_AA, _SHIFT)
    for corner in _fixed_point(layout.corners).tolist():
        for radius, colour in ((2 * width + rim, _DARK), (2 * width, _WHITE)):
            cv2.circle(canvas, corner, radius << _SHIFT, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    return canvas


def draw_result(image: np.ndarray, result: Result) -> np.ndarray:
    """A copy of a uint8 BGR picture with the layout, the state and its reason."""
    canvas = draw_layout(image, result.layout) if result.layout else image.copy()
    _draw_badge(canvas, caption(result), _STATE_COLOURS[result.state])
    return canvas


def caption(result: Result) -> str:
    """The state in words, such as "limited: low confidence"."""
    return f"{result.state}: {result.reason.value.replace('_', ' ')}" if result.reason else result.state


def _draw_badge(canvas: np.ndarray, text: str, colour: tuple[int, int, int]) -> None:
    full_width = cv2.getTextSize(text, _FONT, 1, 1)[0][0] + 140
    font_scale = min(max(0.55 * _scale(canvas), 0.4), canvas.shape[1] / full_width)
    weight = max(1, round(2 * font_scale))
    (width, height), _ = cv2.getTextSize(text, _FONT, font_scale, weight)
    centre = round(1.6 * height)
    start = centre + round(0.8 * height)
    cv2.line(canvas, (centre, centre), (start + width - height // 4, centre), _DARK, max(2 * height, 1), cv2.LINE_AA)
    cv2.circle(canvas, (centre, centre), round(0.4 * height), colour, cv2.FILLED, cv2.LINE_AA)
    cv2.putText(canvas, text, (start, centre + round(0.35 * height)), _FONT, font_scale, _WHITE, weight, cv2.LINE_AA)


def _scale(image: np.ndarray) -> float:
    """1 at 640x480."""
    return float(np.hypot(*image.shape[:2])) / 800


def _fixed_point(points: np.ndarray) -> np.ndarray:
    return np.round(points * (1 << _SHIFT)).astype(np.int32)
