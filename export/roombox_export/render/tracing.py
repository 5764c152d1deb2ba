"""What each pixel of a view sees, and how bright it is. A single room is traced as a floor of one cell."""

from typing import NamedTuple

import numpy as np

from roombox.geometry.box import ray_from_pixel

from .cells import Cells, single_cell
from .floor import Floor
from .scene import LABEL, Scene
from .shading import sample_shadows, shade
from .shadows import OPEN_TO_LIGHTS
from .views import View
from .visibility import find_faces, find_surfaces

_SHADOW_SAMPLES_ACROSS = 80


class RoomInView(NamedTuple):
    number: int
    scene: Scene
    eye: tuple[float, ...]
    """In the scene's frame."""
    window: tuple[int, ...]
    """Left, top, right and bottom of the pixels whose rays enter it."""


class Hits(NamedTuple):
    """Maps at the view's size, and the rooms that they refer to."""

    rays: np.ndarray
    """The matrix from (x, y, 1) to a ray of unit depth."""
    depth: np.ndarray
    owner: np.ndarray
    """The room whose primitive is seen; -1 for pixels that were not traced."""
    seen: np.ndarray
    """That primitive's row."""
    faces: np.ndarray
    layout_depth: np.ndarray
    rooms: list[RoomInView]

    def field(self, column: int) -> np.ndarray:
        """One number from the row of the primitive at each pixel."""
        values = np.zeros(self.depth.shape)
        for room in self.rooms:
            left, top, right, bottom = room.window
            window = np.s_[top:bottom, left:right]
            here = self.owner[window] == room.number
            values[window][here] = room.scene.primitives[:, column][self.seen[window][here]]
        return values

    def classes(self) -> np.ndarray:
        return self.field(LABEL).astype(np.uint8)


def trace(world: Scene | Floor, view: View, cell: int | None = None, near: np.ndarray | None = None) -> Hits:
    """Rays start in the camera's cell.

    For a mirrored camera, give the `cell` that they start in and the depth `near` at which each does: MISS skips it.
    """
    position, shape = view.room_from_camera[:3, 3], view.size[::-1]
    cells: Cells = world.cells if isinstance(world, Floor) else single_cell(world.size)
    if cell is None and (cell := cells.at(position)) is None:
        raise ValueError(f"the camera at {position} is outside every room")
    rays = view.room_from_camera[:3, :3] @ ray_from_pixel(np.asarray(view.intrinsics, dtype=float))
    near = np.zeros(shape) if near is None else near
    depth, faces = np.zeros(shape), np.zeros(shape, np.int16)
    owner, seen = np.full(shape, -1, np.int32), np.zeros(shape, np.int32)
    windows = np.tile([*view.size, 0, 0], (len(world.rooms) if isinstance(world, Floor) else 1, 1))
    find_faces(*cells, cell, tuple(map(float, position)), rays, near, depth, owner, seen, faces, windows)
    hits = Hits(rays, depth, owner, seen, faces, depth.astype(np.float32), [])
    projection = np.linalg.inv(rays)
    for index in np.flatnonzero(windows[:, 2]).tolist():
        scene, origin = (
            (world.rooms[index].scene, world.rooms[index].origin) if isinstance(world, Floor) else (world, 0)
        )
        room = RoomInView(index, scene, tuple(map(float, position - origin)), tuple(windows[index].tolist()))
        find_surfaces(scene.primitives, index, room.window, room.eye, rays, projection, near, depth, owner, seen)
        hits.rooms.append(room)
    return hits


def radiance(hits: Hits, focal_length: float, shadow_samples: int = _SHADOW_SAMPLES_ACROSS) -> np.ndarray:
    """Linear BGR."""
    height, width = hits.depth.shape
    stride, light = max(1, max(width, height) // shadow_samples), np.zeros((height, width, 3))
    for index, scene, eye, window in hits.rooms:
        sample = np.empty(len(scene.lights) + OPEN_TO_LIGHTS)
        grid = np.zeros((height // stride + 2, width // stride + 2, len(sample)))
        shared = (scene.primitives, scene.occluders, scene.lights, eye, hits.rays, hits.depth, hits.seen, hits.owner)
        sample_shadows(*shared, index, stride, grid)
        room = (scene.size, scene.walls, scene.ambient, scene.corner_shade)
        shade(*shared, index, stride, grid, window, *room, focal_length, sample, light)
    return light
