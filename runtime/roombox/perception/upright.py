"""The network knows upright pictures. Others are turned for it, and its maps are turned back."""

import cv2
import numpy as np

from roombox.engines.contract import Engine
from roombox.engines.maps import MAP_SIZE, PictureKind

KIND_ROLLS = {PictureKind.CEILING_LEFT: 90, PictureKind.CEILING_BELOW: 180, PictureKind.CEILING_RIGHT: 270}
_TOLERATED, _STEP = 18, 15
"""Degrees. Rolls are rounded, so that a stream can run the network ahead with the last one."""
_STEEP = 0.25


def roll_of(up: np.ndarray, otherwise: int = 0) -> int:
    """Degrees by which to turn the picture clockwise, given `up` in camera axes. Straight down, any will do."""
    if np.hypot(up[0], up[1]) < _STEEP:
        return otherwise
    degrees = np.degrees(np.arctan2(-up[0], -up[1]))
    quarter = 90 * round(degrees / 90)
    return (quarter if abs(degrees - quarter) < _TOLERATED else _STEP * round(degrees / _STEP)) % 360


def up_of(roll: int) -> np.ndarray:
    """Up in the axes of a level camera with this roll."""
    return -np.array([np.sin(np.radians(roll)), np.cos(np.radians(roll)), 0])


def infer_upright(engine: Engine, picture: np.ndarray, roll: int, aspect: float) -> np.ndarray:
    """The maps of a picture whose true width is `aspect` times its height, in its own pixels."""
    if not roll:
        return engine.infer(picture)
    cosine, sine = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    turn = np.array([[cosine, -sine], [sine, cosine]]) * (aspect, 1)
    # The turned picture keeps about its area, so little is cropped and little is made up.
    turn /= np.linalg.norm(turn, axis=1, keepdims=True)
    return _warp(engine.infer(_warp(picture, turn, engine.input_size)), np.linalg.inv(turn), MAP_SIZE)


def _warp(image: np.ndarray, turn: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """`turn` acts about the middle, on places given as shares of the width and height."""
    linear, middle = turn * np.array(size)[:, None] / size, (np.array(size) - 1) / 2
    matrix = np.column_stack([linear, middle - linear @ middle])
    return cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
