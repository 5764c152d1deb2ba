"""Soft shadows and ambient occlusion. They change slowly, so they are found on a coarse grid of pixels."""

import math

import numpy as np

from .scene import CENTRE, HALF, POSITION, SOFTNESS
from .shapes import (
    Vector,
    box_distance,
    box_span,
    clamp,
    dot,
    local_direction,
    local_point,
    moved,
    per_pixel,
    times,
    vector,
)

# A sample holds a point, its normal, and how open it is to the whole room and then to each light.
_POINT, _NORMAL, OPEN_TO_ROOM, OPEN_TO_LIGHTS = 0, 3, 6, 7


@per_pixel
def _open_to_light(occluders: np.ndarray, point: Vector, normal: Vector, light: np.ndarray) -> float:
    path = moved(vector(light, POSITION), point, -1.0)
    length = math.sqrt(dot(path, path))
    ray, openness = times(path, 1 / length), 1.0
    point = moved(point, normal, 0.02)
    for index in range(len(occluders)):
        row = occluders[index]
        half, offset = vector(row, HALF), moved(vector(row, CENTRE), point, -1.0)
        along = min(max(dot(offset, ray), 0.0), length)
        aside = moved(offset, ray, -along)
        if dot(aside, aside) > 2 * (dot(half, half) + (light[SOFTNESS] * along) ** 2):
            continue
        origin, direction = local_point(row, point), local_direction(row, ray)
        # The ray is deepest in the box, or nearest to it, about midway between entering and leaving.
        enter, leave = box_span(half, origin, direction)
        middle = min(max((enter + leave) / 2, 0.1), length)
        gap = box_distance(half, moved(origin, direction, middle)) / (light[SOFTNESS] * middle)
        thinnest = min(half[0], half[1], half[2]) / (light[SOFTNESS] * middle)
        lit = clamp((gap + min(thinnest, 0.5)) / (0.5 + min(thinnest, 0.5)))
        openness = min(openness, lit * lit * (3 - 2 * lit))
    return openness


@per_pixel
def take_sample(occluders: np.ndarray, lights: np.ndarray, point: Vector, normal: Vector, sample: np.ndarray) -> None:
    for index in range(len(lights)):
        sample[OPEN_TO_LIGHTS + index] = _open_to_light(occluders, point, normal, lights[index])
    openness = 1.0
    for index in range(len(occluders)):
        row = occluders[index]
        half, origin = vector(row, HALF), local_point(row, point)
        if max(abs(origin[0]) - half[0], abs(origin[1]) - half[1], abs(origin[2]) - half[2]) < 0.8:
            direction = local_direction(row, normal)
            for reach in (0.1, 0.4):
                openness *= 1 - 0.27 * clamp(1 - box_distance(half, moved(origin, direction, reach)) / reach)
    sample[OPEN_TO_ROOM] = 0.15 + 0.85 * openness
    for axis in range(3):
        sample[_POINT + axis], sample[_NORMAL + axis] = point[axis], normal[axis]


@per_pixel
def blend_samples(grid: np.ndarray, x: float, y: float, point: Vector, normal: Vector, sample: np.ndarray) -> bool:
    """Interpolate between the nearest samples that lie on about the same plane. False if none does."""
    column, line, total = int(x), int(y), 0.0
    for index in range(OPEN_TO_ROOM, len(sample)):
        sample[index] = 0
    for down in range(2):
        for across in range(2):
            other = grid[line + down, column + across]
            off_plane = abs(dot(moved(vector(other, _POINT), point, -1.0), normal))
            if off_plane < 0.04 and dot(vector(other, _NORMAL), normal) > 0.6:
                weight = (1.001 - abs(x - column - across)) * (1.001 - abs(y - line - down))
                total += weight
                for index in range(OPEN_TO_ROOM, len(sample)):
                    sample[index] += weight * other[index]
    if total == 0:
        return False
    for index in range(OPEN_TO_ROOM, len(sample)):
        sample[index] /= total
    return True
