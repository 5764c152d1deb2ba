"""What is compared between the views. Each feature is a bounded local contrast, so exposure hardly changes it."""

import cv2
import numpy as np

# (x, y) of the pixels that each one is compared with: a census transform with soft thresholds. Opposite offsets say
# the same of a segment, so few come in pairs.
NEIGHBOURS = (
    *((1, 0), (-1, -1), (-1, 1), (0, -1), (0, 2), (-2, 0), (2, 1)),
    *((2, -1), (-1, 2), (-1, -2), (2, 2), (2, -2), (3, 0), (-3, 1)),
)
FEATURE_NAMES = (*(f"census {x} {y}" for x, y in NEIGHBOURS), "slope", "brightness")
FULL_SCALE = 127
_REACH = 3
_NOISE = 1.5
"""Grey levels below which a difference is not stretched."""


def features_of(image: np.ndarray) -> np.ndarray:
    """height x feature x width, int8, where FULL_SCALE stands for 1."""
    grey = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_BGR2GRAY)
    height, width = grey.shape
    contrast = cv2.blur(np.abs(grey - cv2.blur(grey, (3, 3))), (5, 5)) + _NOISE
    padded = cv2.copyMakeBorder(grey, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_REPLICATE)
    features = np.empty((height, len(FEATURE_NAMES), width), np.int8)

    def put(index: int, difference: np.ndarray) -> None:
        features[:, index] = cv2.divide(difference, np.abs(difference) + contrast, scale=FULL_SCALE, dtype=cv2.CV_8S)

    for index, (x, y) in enumerate(NEIGHBOURS):
        put(index, padded[_REACH + y :, _REACH + x :][:height, :width] - grey)
    put(-2, cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=0.5))
    put(-1, grey - cv2.blur(grey, (9, 9)))
    return features
