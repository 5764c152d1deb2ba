"""Where rays meet primitives. Vectors are tuples, which the compiler keeps in registers."""

import math
from functools import partial

import numpy as np

from roombox.stereo.compiled import kernel

from .scene import AXES, BOX, CENTRE, CONE, HALF, ROUNDING, SHAPE, TAPER

Vector = tuple[float, float, float]
MISS = 1e9

# Compiled code allocates nothing, so it can drop reference counts, which cost more than the arithmetic.
per_pixel = partial(kernel, _nrt=False)


@per_pixel
def vector(row: np.ndarray, start: int) -> Vector:
    return row[start], row[start + 1], row[start + 2]


@per_pixel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@per_pixel
def moved(a: Vector, b: Vector, amount: float) -> Vector:
    return a[0] + amount * b[0], a[1] + amount * b[1], a[2] + amount * b[2]


@per_pixel
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@per_pixel
def unit(a: Vector) -> Vector:
    return times(a, 1 / math.sqrt(dot(a, a) + 1e-18))


@per_pixel
def clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@per_pixel
def local_direction(row: np.ndarray, a: Vector) -> Vector:
    return dot(vector(row, AXES), a), dot(vector(row, AXES + 3), a), dot(vector(row, AXES + 6), a)


@per_pixel
def local_point(row: np.ndarray, point: Vector) -> Vector:
    return local_direction(row, moved(point, vector(row, CENTRE), -1.0))


@per_pixel
def room_direction(row: np.ndarray, a: Vector) -> Vector:
    return moved(moved(times(vector(row, AXES), a[0]), vector(row, AXES + 3), a[1]), vector(row, AXES + 6), a[2])


@per_pixel
def box_span(half: Vector, origin: Vector, ray: Vector) -> tuple[float, float]:
    """Where a ray enters and leaves a box. It misses if it leaves first."""
    x, y, z = 1 / (ray[0] + 1e-12), 1 / (ray[1] + 1e-12), 1 / (ray[2] + 1e-12)
    middle = -origin[0] * x, -origin[1] * y, -origin[2] * z
    x, y, z = abs(x) * half[0], abs(y) * half[1], abs(z) * half[2]
    return max(middle[0] - x, middle[1] - y, middle[2] - z), min(middle[0] + x, middle[1] + y, middle[2] + z)


@per_pixel
def box_distance(half: Vector, point: Vector) -> float:
    """Negative inside."""
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    return math.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2 + max(z, 0.0) ** 2) + min(max(x, y, z), 0.0)


@per_pixel
def _cone_hit(taper: float, origin: Vector, ray: Vector) -> float:
    slope = (taper - 1) / 2
    radius, growth = 1 + slope * (origin[2] + 1), slope * ray[2]
    a = ray[0] ** 2 + ray[1] ** 2 - growth**2
    b = origin[0] * ray[0] + origin[1] * ray[1] - radius * growth
    discriminant = b * b - a * (origin[0] ** 2 + origin[1] ** 2 - radius**2)
    if discriminant < 0:
        return MISS
    side = (-b - math.sqrt(discriminant)) / (a + 1e-12)
    if side > 0 and abs(origin[2] + side * ray[2]) <= 1:
        return side
    cap = (-math.copysign(1, ray[2]) - origin[2]) / (ray[2] + 1e-12)
    x, y, _ = moved(origin, ray, cap)
    return cap if cap > 0 and x * x + y * y <= (radius + cap * growth) ** 2 else MISS


@per_pixel
def hit(row: np.ndarray, origin: Vector, ray: Vector) -> float:
    """How far along a ray, given in the primitive's frame, it first meets the primitive."""
    half = vector(row, HALF)
    if row[SHAPE] == BOX:
        enter, leave = box_span(half, origin, ray)
        return enter if 0 < enter <= leave else MISS
    origin = origin[0] / half[0], origin[1] / half[1], origin[2] / half[2]
    ray = ray[0] / half[0], ray[1] / half[1], ray[2] / half[2]
    if row[SHAPE] == CONE:
        return _cone_hit(row[TAPER], origin, ray)
    a, b = dot(ray, ray), dot(origin, ray)
    discriminant = b * b - a * (dot(origin, origin) - 1)
    if discriminant < 0:
        return MISS
    enter = (-b - math.sqrt(discriminant)) / a
    return enter if enter > 0 else MISS


@per_pixel
def surface_normal(row: np.ndarray, point: Vector) -> tuple[Vector, int]:
    """The normal for shading, in the primitive's frame, and the axis that the surface faces most."""
    half = vector(row, HALF)
    if row[SHAPE] == BOX:
        x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
        axis = 0 if x > max(y, z) else 1 if y > z else 2
        rounding = row[ROUNDING] + 1e-6
        x = math.copysign(max(x + min(rounding, half[0]), 0.0) / min(rounding, half[0]), point[0])
        y = math.copysign(max(y + min(rounding, half[1]), 0.0) / min(rounding, half[1]), point[1])
        z = math.copysign(max(z + min(rounding, half[2]), 0.0) / min(rounding, half[2]), point[2])
        return unit((x, y, z)), axis
    x, y, z = point[0] / half[0] ** 2, point[1] / half[1] ** 2, point[2] / half[2] ** 2
    if row[SHAPE] == CONE:
        if abs(point[2]) > half[2] - 1e-6:
            return (0.0, 0.0, math.copysign(1, z)), 2
        slope = (row[TAPER] - 1) / 2
        z = -slope * (1 + slope * (point[2] / half[2] + 1)) / half[2]
    return unit((x, y, z)), 0 if abs(x) > max(abs(y), abs(z)) else 1 if abs(y) > abs(z) else 2
