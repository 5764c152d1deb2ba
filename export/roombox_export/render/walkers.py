"""People who walk to and fro on a floor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from . import clutter
from .floor import Floor
from .outlines import overlapping
from .piece import Piece, bounds
from .rooms import largest_parts
from .views import View
from .walkways import Walkways, distances_along, headings_along, resampled

PERSONAL_SPACE = 0.6
"""The least distance from a walker's middle to the camera on its route."""
_STRIDE_METRES = 1.3
_TURN_SECONDS = 1.5
_TRIES = 20


@dataclass(frozen=True, eq=False)
class Walker:
    body: Piece
    seconds: np.ndarray
    """N rising times, over one trip there and back."""
    track: np.ndarray
    """N x (x, y, heading, how far the legs are swung)."""
    head_start: float

    def at(self, seconds: np.ndarray) -> np.ndarray:
        """Rows of `track` at any times."""
        return resampled(self.track, self.seconds, (seconds + self.head_start) % self.seconds[-1])


def _pacing(rng: Generator, path: np.ndarray) -> Walker:
    along, speed = distances_along(path), rng.uniform(0.7, 1.4)
    from_ends = np.minimum(along, along[-1] - along)
    swing = 0.33 * np.sin(2 * math.pi * along / _STRIDE_METRES) * np.minimum(2 * from_ends, 1)
    there = np.column_stack([path, headings_along(path), swing])
    half_turn, half_trip = np.array([0, 0, math.pi, 0]), along[-1] / speed + _TURN_SECONDS
    track = np.concatenate([there, there[::-1] + half_turn, there[:1] + 2 * half_turn])
    seconds = np.concatenate([along / speed, half_trip + (along[-1] - along[::-1]) / speed, [2 * half_trip]])
    return Walker(clutter.person(rng), seconds, track, rng.uniform(0, seconds[-1]))


def _trip(rng: Generator, walkways: Walkways, through: np.ndarray, limits: np.ndarray) -> np.ndarray | None:
    """A path between two places on opposite sides of a point, within the floor's (low, high) `limits`."""
    reach = rng.uniform(-4, 4, 2)
    box = np.clip(through + np.array([[-4], [4]]), *limits)
    start, stop = (walkways.place_near(through + side * reach, box) for side in (-1, 1))
    if start is None or stop is None or np.linalg.norm(stop - start) < 1.5:
        return None
    return walkways.path(start, stop[None])


def random_walkers(floor: Floor, rng: Generator, count: int, route: Sequence[View], fps: float = 10) -> list[Walker]:
    """People who pace near a camera's route at `fps`, and never meet it. Fewer than `count`, if no more find a way."""
    walkways, cells, walkers = Walkways(floor), floor.cells.boxes[..., :2], []
    limits = np.array([cells[:, 0].min(axis=0), cells[:, 1].max(axis=0)])
    camera, seconds = np.array([view.room_from_camera[:2, 3] for view in route]), np.arange(len(route)) / fps
    for _ in range(_TRIES * count):
        path = _trip(rng, walkways, camera[rng.integers(len(camera))], limits)
        if path is None:
            continue
        for _ in range(_TRIES):
            walker = _pacing(rng, path)
            if (np.linalg.norm(walker.at(seconds)[:, :2] - camera, axis=1) >= PERSONAL_SPACE).all():
                walkers.append(walker)
                break
        if len(walkers) == count:
            break
    return walkers


def with_walkers(floor: Floor, walkers: Sequence[Walker], seconds: float) -> Floor:
    """The floor at one moment, to render. Walkers are drawn and cast shadows, but are not among its obstacles."""
    rooms = list(floor.rooms)
    for walker in walkers:
        x, y, heading, swing = walker.at(np.array([seconds]))[0]
        body = clutter.striding(walker.body, swing)
        extent = bounds(body.placed((x, y, 0), heading - math.pi / 2))
        # In a doorway, a walker is in both rooms.
        for number in np.unique(floor.cells.rooms[overlapping(floor.cells.boxes, extent)]):
            scene, (left, near, _) = rooms[number].scene, rooms[number].origin
            rows = body.placed((x - left, y - near, 0), heading - math.pi / 2)
            primitives = np.concatenate([scene.primitives, rows])
            occluders = np.concatenate([scene.occluders, largest_parts(rows)])
            rooms[number] = replace(rooms[number], scene=replace(scene, primitives=primitives, occluders=occluders))
    return replace(floor, rooms=tuple(rooms))
