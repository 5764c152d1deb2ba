"""What the infrared camera of an active stereo sensor sees: a grey room, under the dots of its projector."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from .scene import COLOUR, GLOW
from .tracing import Hits
from .views import View

# Tangents of the half angles that the pattern covers.
_SPREAD = np.array([1.5, 1.2])
# No lens draws a dot sharper than this.
_LEAST_BLUR_PIXELS = 0.55


@dataclass(frozen=True, eq=False)
class Projector:
    dots: np.ndarray
    """N x (x / z, y / z, brightness), along the camera's axes."""
    radius: float
    """A dot's standard deviation, in radians."""
    power: float
    """The radiance of a dot's middle on white at 1 m; a lit wall has about 0.5."""
    ambient: float
    """The share of the room's own light that the camera sees."""
    offset: float
    """Metres to the camera's right. For a pair's right camera, take the baseline off it."""


def random_projector(rng: Generator) -> Projector:
    """Dots on a jittered lattice, 1.2 to 3 degrees apart."""
    spacing = math.radians(rng.uniform(1.2, 3))
    x, y = np.meshgrid(*(np.arange(-half, half, spacing) for half in _SPREAD))
    x[::2] += spacing / 2
    places = np.column_stack([x.ravel(), y.ravel()]) + rng.normal(0, rng.uniform(0.1, 0.3) * spacing, (x.size, 2))
    dots = np.column_stack([places, rng.uniform(0.6, 1.2, x.size)])
    return Projector(dots, spacing * rng.uniform(0.06, 0.12), rng.uniform(1.5, 8), rng.uniform(0.15, 0.8), 0.03)


def _pattern(projector: Projector, view: View, margin: int) -> np.ndarray:
    """The dots as they would lie on a far wall, with `margin` more pixels on every side."""
    fx, fy, cx, cy = view.intrinsics
    width, height = view.size[0] + 2 * margin, view.size[1] + 2 * margin
    x, y, brightness = (projector.dots * (fx, fy, 1) + (cx + margin, cy + margin, 0)).T
    pattern = np.zeros((height, width), np.float32)
    for column in (np.floor(x), np.floor(x) + 1):
        for line in (np.floor(y), np.floor(y) + 1):
            inside = (column >= 0) & (column < width) & (line >= 0) & (line < height)
            weight = brightness * (1 - np.abs(x - column)) * (1 - np.abs(y - line))
            np.add.at(pattern, (line[inside].astype(int), column[inside].astype(int)), weight[inside])
    sigma = projector.radius * fx
    return cv2.GaussianBlur(pattern, (0, 0), max(sigma, _LEAST_BLUR_PIXELS)) * np.float32(2 * math.pi * sigma**2)


def infrared(projector: Projector, view: View, hits: Hits, light: np.ndarray) -> np.ndarray:
    """Grey radiance, in three channels, from a view's `light`."""
    fx, fy, cx, cy = view.intrinsics
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in view.size))
    disparity = (fx * projector.offset / hits.depth).astype(np.float32)
    margin = max(view.size) // 4
    dots = cv2.remap(_pattern(projector, view, margin), x + margin - disparity, y + margin, cv2.INTER_LINEAR)
    # Most dyes are pale in infrared. Windows and lamps return nothing.
    reflectance = (0.3 + 0.7 * hits.field(COLOUR + 1) ** 2) * (hits.field(GLOW) == 0)
    squared_range = hits.depth**2 * (1 + ((x - cx) / fx) ** 2 + ((y - cy) / fy) ** 2)
    grey = projector.ambient * light.mean(axis=2) + projector.power * dots * reflectance / squared_range
    return np.repeat(grey[..., None], 3, axis=2)
