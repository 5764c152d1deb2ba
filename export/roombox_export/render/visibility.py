"""Which primitive each pixel sees. A primitive is tried only at the pixels that its bounding box covers."""

import numpy as np

from .cells import TOUCHING
from .scene import CENTRE, HALF, TAPER
from .shapes import MISS, Vector, dot, hit, local_direction, local_point, moved, per_pixel, room_direction, vector

_NEAR = 0.01


@per_pixel
def pixel_ray(rays: np.ndarray, x: int, y: int) -> Vector:
    """The ray in room axes, scaled to unit depth. `rays` is the matrix that takes (x, y, 1) to it."""
    pixel = float(x), float(y), 1.0
    return dot(vector(rays[0], 0), pixel), dot(vector(rays[1], 0), pixel), dot(vector(rays[2], 0), pixel)


@per_pixel
def room_exit(size: Vector, origin: Vector, ray: Vector) -> tuple[float, int]:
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
def _cell_beyond(boxes: np.ndarray, portals: np.ndarray, first: int, last: int, side: int, point: Vector) -> int:
    """The cell that a ray enters when it leaves another at this point, or -1 at a wall."""
    along = 1 - side % 2
    for portal in range(first, last):
        cell = portals[portal, 1]
        beside = max(boxes[cell, 0, along] - point[along], point[along] - boxes[cell, 1, along])
        if portals[portal, 0] == side and max(beside, point[2] - boxes[cell, 1, 2]) < TOUCHING:
            return cell
    return -1


@per_pixel
def find_faces(
    boxes: np.ndarray,
    rooms: np.ndarray,
    ids: np.ndarray,
    first_portal: np.ndarray,
    portals: np.ndarray,
    start: int,
    eye: Vector,
    rays: np.ndarray,
    near: np.ndarray,
    depth: np.ndarray,
    owner: np.ndarray,
    seen: np.ndarray,
    faces: np.ndarray,
    windows: np.ndarray,
) -> None:
    """Follow rays through the empty `Cells`, and grow the window of each room that they enter."""
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            ray, cell, entered_by = pixel_ray(rays, x, y), start if near[y, x] < MISS else -1, -1
            while cell >= 0:
                room, low = rooms[cell], vector(boxes[cell, 0], 0)
                windows[room, 0], windows[room, 1] = min(windows[room, 0], x), min(windows[room, 1], y)
                windows[room, 2], windows[room, 3] = max(windows[room, 2], x + 1), y + 1
                distance, side = room_exit(moved(vector(boxes[cell, 1], 0), low, -1.0), moved(eye, low, -1.0), ray)
                face = ids[cell, side]
                # A lintel's underside goes with the wall that the ray came through.
                if side == 5 and face != 5 and entered_by >= 0:
                    face = entered_by
                depth[y, x], owner[y, x], seen[y, x], faces[y, x], entered_by = distance, room, side, face, face
                point = moved(eye, ray, distance)
                cell = _cell_beyond(boxes, portals, first_portal[cell], first_portal[cell + 1], side, point)


@per_pixel
def find_surfaces(
    primitives: np.ndarray,
    room: int,
    window: tuple[int, int, int, int],
    eye: Vector,
    rays: np.ndarray,
    projection: np.ndarray,
    near: np.ndarray,
    depth: np.ndarray,
    owner: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Draw a room's primitives over what is farther in its window. `projection` is the inverse of `rays`."""
    # Backwards, because furniture comes after the trim that it hides.
    for index in range(len(primitives) - 1, 5, -1):
        row = primitives[index]
        left, top, right, bottom, nearest = _screen_bounds(row, eye, projection)
        origin = local_point(row, eye)
        step = local_direction(row, (rays[0, 0], rays[1, 0], rays[2, 0]))
        for y in range(int(max(top, window[1])), int(min(bottom + 1, window[3]))):
            start = local_direction(row, pixel_ray(rays, 0, y))
            for x in range(int(max(left, window[0])), int(min(right + 1, window[2]))):
                if nearest < depth[y, x]:
                    distance = hit(row, origin, moved(start, step, float(x)))
                    if near[y, x] < distance < depth[y, x]:
                        depth[y, x], owner[y, x], seen[y, x] = distance, room, index
