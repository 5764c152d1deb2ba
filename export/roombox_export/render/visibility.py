"""Which primitive each pixel sees. A primitive is tried only at the pixels that its bounding box covers."""

import numpy as np

from .scene import CENTRE, HALF, TAPER
from .shapes import MISS, Vector, dot, hit, local_direction, local_point, moved, per_pixel, room_direction, vector

_NEAR = 0.01


@per_pixel
def pixel_ray(rays: np.ndarray, x: int, y: int) -> Vector:
    """The ray in room axes, scaled to unit depth. `rays` is the matrix that takes (x, y, 1) to it."""
    pixel = float(x), float(y), 1.0
    return dot(vector(rays[0], 0), pixel), dot(vector(rays[1], 0), pixel), dot(vector(rays[2], 0), pixel)


@per_pixel
def room_exit(size: np.ndarray, origin: Vector, ray: Vector) -> tuple[float, int]:
    """How far along a ray it leaves the room, and by which face."""
    x = ((size[0] if ray[0] > 0 else 0) - origin[0]) / ray[0] if abs(ray[0]) > 1e-12 else MISS
    y = ((size[1] if ray[1] > 0 else 0) - origin[1]) / ray[1] if abs(ray[1]) > 1e-12 else MISS
    z = ((size[2] if ray[2] > 0 else 0) - origin[2]) / ray[2] if abs(ray[2]) > 1e-12 else MISS
    if x < min(y, z):
        return x, 0 if ray[0] > 0 else 2
    if y < z:
        return y, 1 if ray[1] > 0 else 3
    return z, 5 if ray[2] > 0 else 4


@per_pixel
def _corner(row: np.ndarray, index: int, eye: Vector, projection: np.ndarray) -> Vector:
    flare = max(row[TAPER], 1.0)
    x, y, z = vector(row, HALF)
    offset = (x if index & 1 else -x) * flare, (y if index & 2 else -y) * flare, z if index & 4 else -z
    point = moved(moved(vector(row, CENTRE), room_direction(row, offset), 1.0), eye, -1.0)
    return (
        dot(vector(projection[0], 0), point),
        dot(vector(projection[1], 0), point),
        dot(vector(projection[2], 0), point),
    )


@per_pixel
def _screen_bounds(row: np.ndarray, eye: Vector, projection: np.ndarray) -> tuple[float, float, float, float, float]:
    """Left, top, right, bottom and least depth of the part in front of the camera."""
    left, top, right, bottom, nearest = MISS, MISS, -MISS, -MISS, MISS
    for index in range(8):
        corner = _corner(row, index, eye, projection)
        if corner[2] < _NEAR:
            continue
        for bit in range(4):
            point = corner
            if bit < 3:
                other = _corner(row, index ^ (1 << bit), eye, projection)
                if other[2] >= _NEAR:
                    continue
                point = moved(corner, moved(other, corner, -1.0), (corner[2] - _NEAR) / (corner[2] - other[2]))
            x, y = point[0] / point[2], point[1] / point[2]
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            nearest = min(nearest, point[2])
    return left, top, right, bottom, nearest


@per_pixel
def find_surfaces(
    primitives: np.ndarray,
    size: np.ndarray,
    eye: Vector,
    rays: np.ndarray,
    projection: np.ndarray,
    depth: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Fill `depth`, and `seen` with rows of `primitives`. `projection` is the inverse of `rays`."""
    height, width = depth.shape
    for y in range(height):
        for x in range(width):
            depth[y, x], seen[y, x] = room_exit(size, eye, pixel_ray(rays, x, y))
    # Backwards, because furniture comes after the trim that it hides.
    for index in range(len(primitives) - 1, 5, -1):
        row = primitives[index]
        left, top, right, bottom, nearest = _screen_bounds(row, eye, projection)
        origin = local_point(row, eye)
        step = local_direction(row, (rays[0, 0], rays[1, 0], rays[2, 0]))
        for y in range(int(max(top, 0.0)), int(min(bottom + 1, height))):
            start = local_direction(row, pixel_ray(rays, 0, y))
            for x in range(int(max(left, 0.0)), int(min(right + 1, width))):
                if nearest < depth[y, x]:
                    distance = hit(row, origin, moved(start, step, float(x)))
                    if distance < depth[y, x]:
                        depth[y, x], seen[y, x] = distance, index
