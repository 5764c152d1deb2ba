"""Patterns fixed to surfaces. Detail finer than a pixel fades to its average, so nothing shimmers."""

import math

import numpy as np

from . import materials as m
from .scene import CENTRE, COLOUR, HALF, MOTTLE, PATTERN, PERIOD, SECOND_COLOUR
from .shapes import Vector, clamp, moved, per_pixel, times, vector

_LATTICE = np.random.default_rng(0).uniform(-0.5, 0.5, (128, 128)).astype(np.float32)
_JOINT_WIDTH = 0.008
_BAR_WIDTH = 0.024


@per_pixel
def _random(i: int, j: int) -> float:
    return _LATTICE[i & 127, j & 127]


@per_pixel
def _noise(u: float, v: float, blur: float) -> float:
    """Smooth noise from -0.5 to 0.5. `blur` is a pixel's size in the same units as u and v."""
    if blur > 1:
        return 0.0
    i, j = math.floor(u), math.floor(v)
    u, v = u - i, v - j
    u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
    low = _random(i, j) * (1 - u) + _random(i + 1, j) * u
    high = _random(i, j + 1) * (1 - u) + _random(i + 1, j + 1) * u
    return (low * (1 - v) + high * v) * clamp(2 - 2 * blur)


@per_pixel
def _lines(u: float, width: float, blur: float) -> float:
    """How much of a pixel is covered by lines that start at whole numbers."""
    start, stop = u - blur / 2, u + blur / 2
    first, last = math.floor(start), math.floor(stop)
    return ((last - first) * width + min(stop - last, width) - min(start - first, width)) / blur


@per_pixel
def _pattern(row: np.ndarray, u: float, v: float, blur_u: float, blur_v: float) -> tuple[float, float]:
    """The share of the second colour, and a change in brightness."""
    pattern, across, up = int(row[PATTERN]), row[PERIOD], row[PERIOD + 1]
    if pattern == m.STRIPES:
        return (_lines(u / across, 0.4, blur_u / across) if across > 0 else _lines(v / up, 0.3, blur_v / up)), 0.0
    if pattern == m.PLANKS and across < up:
        u, v, blur_u, blur_v, across, up = v, u, blur_v, blur_u, up, across
    u, v, blur_u, blur_v = u / across, v / up, blur_u / across, blur_v / up
    blur = max(blur_u, blur_v)
    if pattern in (m.GRAIN, m.FOLDS):
        return 0.5 + _noise(u, v, blur), 0.2 * _noise(0.3 * u, 0.5 * v, 0.5 * blur)
    if pattern in (m.PLANKS, m.TILES, m.BRICKS):
        course, width, variety, grain = math.floor(v), _JOINT_WIDTH, 0.08, 0.0
        if pattern == m.BRICKS:
            u += 0.5 * course
        elif pattern == m.PLANKS:
            u += _random(course, 7)
            width, variety, grain = width / 2, 0.22, 0.2 * _noise(3 * u, 5 * v, 5 * blur_v)
        joint = max(_lines(u, width / across, blur_u), _lines(v, width / up, blur_v))
        return joint, grain + variety * _random(math.floor(u), course) * clamp(1.5 - 2 * blur)
    if pattern == m.GRID:
        return max(_lines(u, _BAR_WIDTH / across, blur_u), _lines(v, _BAR_WIDTH / up, blur_v)), 0.0
    if pattern == m.INLAID:
        tile, sharp = _random(math.floor(u), math.floor(v)), clamp(1.5 - 2 * blur)
        return 0.2 + ((tile > 0.3) - 0.2) * sharp, 0.1 * tile * sharp
    if pattern in (m.MOTIF, m.BORDERED):
        wave = math.sin(2 * math.pi * u) * math.sin(2 * math.pi * v) + _noise(4 * u, 4 * v, 4 * blur)
        return 0.3 + (clamp(0.5 + (wave - 0.3) / (0.2 + 6 * blur)) - 0.3) * clamp(1.5 - 3 * blur), 0.0
    if pattern == m.SPINES:
        book, sharp = math.floor(u), clamp(1.5 - blur_u)
        return 0.4 + (clamp(0.3 + 2 * _random(book, 3)) - 0.4) * sharp, (_random(book, 9) - 0.1) * sharp
    cloud = _noise(u, v, blur) + 0.5 * _noise(2.7 * u, 2.7 * v, 2.7 * blur)
    if pattern == m.SCRIBBLES:
        return clamp(1 - 12 * abs(cloud)) * clamp(8 * _noise(u / 6, v / 4, 0.0)) * clamp(1 - 2 * blur), 0.0
    return clamp(0.5 + 3.5 * cloud), 0.0


@per_pixel
def albedo(row: np.ndarray, point: Vector, axis: int, ray: Vector, pixel: float) -> Vector:
    """Linear BGR at a point. It and the unit ray are in the primitive's frame; `pixel` is a pixel's size there."""
    first, second = (1 if axis == 0 else 0), (1 if axis == 2 else 2)
    slant = 1 / max(abs(ray[axis]), 0.03)
    blur_u = pixel * math.sqrt(1 + (ray[first] * slant) ** 2)
    blur_v = pixel * math.sqrt(1 + (ray[second] * slant) ** 2)
    # The shift keeps equal parts from looking alike.
    u, v = point[first] + 7.3 * row[CENTRE] + 3.1 * row[CENTRE + 1], point[second] + row[CENTRE + 2]
    colour, brightness = vector(row, COLOUR), 0.0
    if row[PATTERN] != m.PLAIN:
        share, brightness = _pattern(row, u, v, blur_u, blur_v)
        if row[PATTERN] == m.BORDERED:
            inset = min(row[HALF + first] - abs(point[first]), row[HALF + second] - abs(point[second]))
            share += (1 - share) * clamp(0.5 + (0.07 - abs(inset - 0.13)) / max(blur_u, blur_v))
        colour = moved(times(colour, 1 - share), vector(row, SECOND_COLOUR), share)
    blur = max(blur_u, blur_v)
    mottle = 0.4 * _noise(3.1 * u, 3.1 * v, 3.1 * blur) + 0.35 * _noise(11 * (u + v), 11 * (u - v), 15 * blur)
    mottle += 0.5 * _noise(47 * u, 47 * v, 47 * blur)
    colour = times(colour, 1 + brightness + 0.7 * row[MOTTLE] * mottle)
    return colour[0] ** 2, colour[1] ** 2, colour[2] ** 2
