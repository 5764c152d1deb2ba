"""The channels that every roombox network puts out, and the one step that prepares a frame for it."""

import cv2
import numpy as np

EDGES = slice(0, 3)
"""How likely a pixel is on a wall-floor, wall-wall or wall-ceiling edge."""
REGIONS = slice(3, 6)
"""How likely it is floor, wall or ceiling."""
FACING = slice(6, 8)
"""Which way its wall faces (`box.wall_facing`), shrunk toward zero where that is unsure or there is no wall."""
FLOOR_MAP, WALL_MAP, CEILING_MAP = 3, 4, 5
CHANNELS = 8
MAP_SIZE = (64, 48)


def shrink(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize a picture of any shape to (width, height) without aliasing, in time that does not grow with it."""
    width, height = size
    if image.shape[1] > 1.25 * width or image.shape[0] > 1.25 * height:
        # Area resizing is fast only by whole factors, and exactly halving with INTER_LINEAR is the same thing.
        if image.shape[1] > 4 * width:
            image = cv2.resize(image, (4 * width, 4 * height))
        image = cv2.resize(image, (2 * width, 2 * height))
    return cv2.resize(image, size)
