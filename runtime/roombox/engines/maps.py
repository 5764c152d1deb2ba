"""The channels that a roombox network puts out, and the one step that prepares a frame for it."""

from enum import IntEnum

import cv2
import numpy as np


class Surface(IntEnum):
    """What shows at a pixel. A rug is floor and a blind is window; furniture, pictures and curtains are other."""

    OTHER = 0
    FLOOR = 1
    WALL = 2
    CEILING = 3
    DOOR = 4
    WINDOW = 5
    MIRROR = 6
    PERSON = 7


class PictureKind(IntEnum):
    """What a whole picture is. The layout maps mean something only for the first."""

    ROOM = 0
    NO_ROOM = 1
    PANORAMA = 2
    SIDE_BY_SIDE = 3
    FISHEYE = 4
    CEILING_LEFT = 5
    CEILING_BELOW = 6
    CEILING_RIGHT = 7


EDGES = slice(0, 3)
"""How likely a pixel is on a wall-floor, wall-wall or wall-ceiling edge. Wall-wall edges may be convex, or one
wall's end in front of another."""
REGIONS = slice(3, 6)
"""How likely it is floor, wall or ceiling, if the room were empty."""
FACING = slice(6, 8)
"""Which way its wall faces (`box.wall_facing`), shrunk toward zero where that is unsure or there is no wall."""
FLOOR_MAP, WALL_MAP, CEILING_MAP = 3, 4, 5
LAYOUT_CHANNELS = 8
"""A model that has no surfaces, as none of version 1 has, gives only these."""
SURFACES = slice(8, 16)
"""How likely each `Surface` is to show there."""
KINDS = slice(16, 24)
"""How likely the picture is to be of each `PictureKind`: the same at every pixel."""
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
