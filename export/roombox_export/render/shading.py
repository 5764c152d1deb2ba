"""The colour of each pixel, once it is known what the pixel sees."""

import math

import numpy as np

from .lights import FALLOFF_FLOOR
from .materials import MIRROR
from .scene import COLOUR, FACING, GLOSS, GLOW, PATTERN, POSITION, POWER
from .shadows import OPEN_TO_LIGHTS, OPEN_TO_ROOM, blend_samples, take_sample
from .shapes import (
    MISS,
    Vector,
    clamp,
    dot,
    hit,
    local_direction,
    local_point,
    moved,
    per_pixel,
    room_direction,
    surface_normal,
    times,
    unit,
    vector,
)
from .textures import albedo
from .visibility import pixel_ray, room_exit


@per_pixel
def _gap(size: np.ndarray, walls: np.ndarray, axis: int, point: Vector, normal: Vector) -> float:
    """The distance to the nearest face of the room that looks along an axis."""
    if axis == 2 or len(walls) == 4:
        return abs(min(point[axis], size[axis] - point[axis]))
    nearest = MISS
    for index in range(len(walls)):
        face, position, low, high = int(walls[index, 0]), walls[index, 1], walls[index, 2], walls[index, 3]
        before = (position - point[axis]) * (1 if face < 2 else -1)
        # The two walls of a convex corner do not shade each other.
        if face % 2 == axis and (before > 0 or abs(normal[2]) > 0.5):
            nearest = min(nearest, before**2 + max(low - point[1 - axis], point[1 - axis] - high, 0.0) ** 2)
    return math.sqrt(nearest)


@per_pixel
def _bounced_light(
    ambient: np.ndarray, size: np.ndarray, walls: np.ndarray, corner_shade: float, point: Vector, normal: Vector
) -> Vector:
    light, openness = (0.0, 0.0, 0.0), 1.0
    for axis in range(3):
        share = normal[axis] ** 2
        face = (4 if normal[axis] > 0 else 5) if axis == 2 else axis + (2 if normal[axis] > 0 else 0)
        light = moved(light, vector(ambient[face], 0), share)
        gap = _gap(size, walls, axis, point, normal)
        openness *= 1 - corner_shade * (1 - share) / (1 + 3 * gap) ** 2
    return times(light, openness)


@per_pixel
def _direct_light(
    lights: np.ndarray, sample: np.ndarray, point: Vector, normal: Vector, reflected: Vector
) -> tuple[Vector, Vector]:
    """The diffuse light, and the highlights."""
    diffuse = highlight = (0.0, 0.0, 0.0)
    for index in range(len(lights)):
        light = lights[index]
        path = moved(vector(light, POSITION), point, -1.0)
        towards, facing = unit(path), vector(light, FACING)
        beam = 1 + dot(facing, facing) * (1.3 * clamp(-dot(facing, towards)) - 0.8)
        strength = sample[OPEN_TO_LIGHTS + index] * beam / (dot(path, path) + FALLOFF_FLOOR)
        diffuse = moved(diffuse, vector(light, POWER), strength * clamp(0.1 + 0.9 * dot(normal, towards)))
        highlight = moved(highlight, vector(light, POWER), strength * clamp(dot(reflected, towards)) ** 24)
    return diffuse, highlight


@per_pixel
def _mirrored(primitives: np.ndarray, occluders: np.ndarray, size: np.ndarray, point: Vector, ray: Vector) -> Vector:
    """A flat-shaded reflection of the room and its largest furniture."""
    distance, face = room_exit(vector(size, 0), point, ray)
    colour = times(vector(primitives[face], COLOUR), 0.85 + 0.03 * face)
    for index in range(len(occluders)):
        row = occluders[index]
        nearer = hit(row, local_point(row, point), local_direction(row, ray))
        if nearer < distance:
            distance, colour = nearer, times(vector(row, COLOUR), 0.85)
    return colour[0] ** 2, colour[1] ** 2, colour[2] ** 2


@per_pixel
def sample_shadows(
    primitives: np.ndarray,
    occluders: np.ndarray,
    lights: np.ndarray,
    eye: Vector,
    rays: np.ndarray,
    depth: np.ndarray,
    seen: np.ndarray,
    owner: np.ndarray,
    room: int,
    stride: int,
    grid: np.ndarray,
) -> None:
    """Put a shadow sample in `grid` for every `stride` pixels that show this room."""
    height, width = depth.shape
    for line in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            x, y = min(column * stride, width - 1), min(line * stride, height - 1)
            if owner[y, x] != room:
                continue
            row, point = primitives[seen[y, x]], moved(eye, pixel_ray(rays, x, y), depth[y, x])
            normal, _ = surface_normal(row, local_point(row, point))
            take_sample(occluders, lights, point, room_direction(row, normal), grid[line, column])


@per_pixel
def shade(
    primitives: np.ndarray,
    occluders: np.ndarray,
    lights: np.ndarray,
    eye: Vector,
    rays: np.ndarray,
    depth: np.ndarray,
    seen: np.ndarray,
    owner: np.ndarray,
    room: int,
    stride: int,
    grid: np.ndarray,
    window: tuple[int, int, int, int],
    size: np.ndarray,
    walls: np.ndarray,
    ambient: np.ndarray,
    corner_shade: float,
    focal_length: float,
    sample: np.ndarray,
    radiance: np.ndarray,
) -> None:
    """Fill `radiance` where this room shows. `sample` is scratch space for one shadow sample."""
    for y in range(window[1], window[3]):
        for x in range(window[0], window[2]):
            if owner[y, x] != room:
                continue
            row, ray = primitives[seen[y, x]], pixel_ray(rays, x, y)
            point, ray = moved(eye, ray, depth[y, x]), unit(ray)
            local = local_point(row, point)
            normal, axis = surface_normal(row, local)
            normal = room_direction(row, normal)
            reflected = moved(ray, normal, -2 * dot(ray, normal))
            if row[PATTERN] == MIRROR:
                colour = _mirrored(primitives, occluders, size, point, reflected)
            else:
                colour = albedo(row, local, axis, local_direction(row, ray), depth[y, x] / focal_length)
            light, highlight = (row[GLOW], row[GLOW], row[GLOW]), (0.0, 0.0, 0.0)
            if row[GLOW] == 0:
                if not blend_samples(grid, x / stride, y / stride, point, normal, sample):
                    take_sample(occluders, lights, point, normal, sample)
                light, highlight = _direct_light(lights, sample, point, normal, reflected)
                bounced = _bounced_light(ambient, size, walls, corner_shade, point, normal)
                light = moved(light, bounced, sample[OPEN_TO_ROOM])
            for channel in range(3):
                radiance[y, x, channel] = colour[channel] * light[channel] + row[GLOSS] * highlight[channel]


@per_pixel
def expose(radiance: np.ndarray, image: np.ndarray) -> None:
    """Fill a flat `image` through a camera's shoulder: bright surfaces keep some detail before they clip."""
    for index in range(len(radiance)):
        linear = radiance[index]
        image[index] = int(255 * math.sqrt(clamp(1.1 * linear / math.sqrt(1 + 0.8 * linear**2))) + 0.5)
