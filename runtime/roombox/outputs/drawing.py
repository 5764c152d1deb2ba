"""The colours, lines and labels that all of roombox's pictures share."""

import cv2
import numpy as np

from roombox.room.face import FACE_COLOURS

Colour = tuple[int, int, int]

EDGE_COLOURS = {f"wall-{label}": colour for label, colour in FACE_COLOURS.items()}
DARK, WHITE = (24, 24, 24), (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX
# Fractional bits: edges that snap to whole pixels shimmer in a video.
SHIFT = 4

# OpenCV 4 and 5 draw this font at different sizes.
_DIGIT_HEIGHT = cv2.getTextSize("0", FONT, 1, 1)[0][1]


def scale_of(image: np.ndarray) -> float:
    """1 at 640x480."""
    return float(np.hypot(*image.shape[:2])) / 800


def fixed_point(points: np.ndarray) -> np.ndarray:
    return np.round(points * (1 << SHIFT)).astype(np.int32)


def draw_label(
    canvas: np.ndarray, text: str, centre: np.ndarray, height: float, colour: Colour = WHITE, margin: float = 0
) -> None:
    """Text about `height` pixels tall on a dark pill, moved and shrunk until it is `margin` inside the canvas."""
    size = np.array(canvas.shape[1::-1])
    full_width = cv2.getTextSize(text, FONT, 1, 2)[0][0] + _DIGIT_HEIGHT
    font_scale = min(height / _DIGIT_HEIGHT, (size[0] - 2 * margin) / full_width)
    weight = max(1, round(1.8 * font_scale))
    width, height = cv2.getTextSize(text, FONT, font_scale, weight)[0]
    half = np.array([width / 2 + 0.4 * height, 0.8 * height])
    x, y = np.clip(centre, half + margin, size - 1 - half - margin)
    reach = max(half[0] - half[1], 0)
    cv2.line(
        canvas, (round(x - reach), round(y)), (round(x + reach), round(y)), DARK, round(2 * half[1]) or 1, cv2.LINE_AA
    )
    start = round(x - width / 2), round(y + 0.4 * height)
    cv2.putText(canvas, text, start, FONT, font_scale, colour, weight, cv2.LINE_AA)
