"""The guided filter (He, Sun and Tang 2010), which moves a coarse map's borders onto a picture's edges."""

import cv2
import numpy as np

_WINDOW = (9, 9)
_FLAT = 0.003
"""The variance of colour, from 0 to 1, that does not count as an edge."""


class GuidedFilter:
    """Fits a chance as a locally linear function of colour, and works that out at the picture's own resolution."""

    def __init__(self, guide: np.ndarray, coarse: tuple[int, int], size: tuple[int, int]) -> None:
        """It takes chances of the `coarse` size, and gives them at `size` or at the BGR guide's, if that is less."""
        if size[0] < guide.shape[1]:
            guide = cv2.resize(guide, size)
        self._guide = cv2.cvtColor(guide, cv2.COLOR_BGR2BGRA).astype(np.float32)
        between = (2 * coarse[0], 2 * coarse[1])
        self._colour = cv2.resize(cv2.resize(guide, between), coarse).transpose(2, 0, 1) / np.float32(255)
        self._mean = _local_mean(self._colour)
        pairs = [0, 0, 0, 1, 1, 2], [0, 1, 2, 1, 2, 2]
        a, b, c, d, e, f = (
            _local_mean(self._colour[pairs[0]] * self._colour[pairs[1]]) - self._mean[pairs[0]] * self._mean[pairs[1]]
        )
        a, d, f = a + _FLAT, d + _FLAT, f + _FLAT
        # By cofactors: numpy takes a hundred times longer to invert this many small matrices.
        first, middle = [d * f - e * e, c * e - b * f, b * e - c * d], b * c - a * e
        cofactors = np.array([first, [first[1], a * f - c * c, middle], [first[2], middle, a * d - b * b]])
        self._inverse = cofactors / (a * first[0] + b * first[1] + c * first[2])

    def __call__(self, chance: np.ndarray) -> np.ndarray:
        mean = cv2.blur(chance, _WINDOW)
        slope = (self._inverse * (_local_mean(self._colour * chance) - self._mean * mean)).sum(axis=1)
        line = cv2.blur(cv2.merge([*slope, mean - (slope * self._mean).sum(axis=0)]), _WINDOW)
        terms = cv2.resize(line, self._guide.shape[1::-1])
        return cv2.transform(cv2.multiply(terms, self._guide, terms), np.full((1, 4), 1 / 255))


def _local_mean(planes: np.ndarray) -> np.ndarray:
    return np.array([cv2.blur(np.ascontiguousarray(plane), _WINDOW) for plane in planes])
