"""Single cameras in the free space of a floor."""

import math

import numpy as np
from numpy.random import Generator

from . import materials as m
from .floor import Floor
from .tracing import trace
from .views import View, aimed_view, distance_to_boxes, random_height, random_tilt

# Each way of looking, with its share of all views.
_SHOTS = {"along": 0.4, "through": 0.15, "across": 0.3, "steep": 0.08, "close": 0.07}
_LENGTHWISE = {"corridor": 1, "open office": 0.2}
_PROBE_SIZE = (8, 6)
_TRIES = 8


def floor_clearance(floor: Floor, points: np.ndarray) -> np.ndarray:
    """The distance from N x 3 points to the nearest wall, door leaf or furniture; 0 outside the rooms."""
    space = np.zeros(len(points))
    rooms = [floor.room_at(point) for point in points]
    for room in {room for room in rooms if room is not None}:
        near = {room, *(other for way in floor.openings if room in way.rooms for other in way.rooms)}
        here = np.array([other == room for other in rooms])
        space[here] = distance_to_boxes(np.concatenate([floor.rooms[other].obstacles for other in near]), points[here])
    return space


def _candidates(floor: Floor, rng: Generator, shot: str, count: int = 48) -> tuple[np.ndarray, np.ndarray]:
    """Places on the floor, and the heading from each."""
    doorways = [way for way in floor.openings if way.is_open]
    if shot == "through" and doorways:
        corners = m.pick(rng, doorways).corners
        along = corners[1, :2] - corners[0, :2]
        yaw = math.atan2(along[0], -along[1]) + math.pi * rng.integers(2) + rng.normal(0, 0.45, count)
        back = rng.uniform(0.3, 3.5, (count, 1)) * np.column_stack([np.cos(yaw), np.sin(yaw)])
        return corners[:, :2].mean(axis=0) - back, yaw + rng.normal(0, 0.2, count)
    sizes = np.diff(floor.cells.boxes[..., :2], axis=1)[:, 0]
    weights = np.sqrt(sizes.prod(axis=1)) * (sizes.min(axis=1) > 0.3)
    if shot == "along":
        lengthwise = np.array([_LENGTHWISE.get(room.kind, 0.02) for room in floor.rooms])
        weights *= lengthwise[floor.cells.rooms] * sizes.max(axis=1)
    cell = rng.choice(len(weights), p=weights / weights.sum())
    places = floor.cells.boxes[cell, 0, :2] + rng.random((count, 2)) * sizes[cell]
    if shot != "along":
        return places, rng.uniform(0, 2 * math.pi, count)
    is_corridor = floor.rooms[floor.cells.rooms[cell]].kind == "corridor"
    axes = sizes[cell].argmax() if is_corridor else rng.integers(2, size=count)
    return places, (axes / 2 + rng.integers(2, size=count)) * math.pi + rng.normal(0, 0.17, count)


def random_floor_view(floor: Floor, rng: Generator, size: tuple[int, int], camera_height: float | None = None) -> View:
    """A camera as a robot, a hand or a headset holds it: down a corridor, through a doorway, steep or close up."""
    lowest = min(room.ceiling for room in floor.rooms)
    if camera_height is not None and not 0 < camera_height < lowest:
        raise ValueError(f"camera_height must be between 0 and the ceiling at {lowest:.2f} m, not {camera_height}")
    shot = str(rng.choice(list(_SHOTS), p=list(_SHOTS.values())))
    height = camera_height or (rng.uniform(1, 1.9) if shot == "steep" else random_height(rng))
    pitch, roll = random_tilt(rng, height)
    if shot == "steep":
        pitch = -math.radians(rng.uniform(30, 70))
    elif shot == "along":
        pitch = rng.normal(0.03 - 0.06 * height, 0.1)
    fov_degrees = rng.triangular(48, 66, 110)
    wanted = {"along": rng.uniform(5, 14), "through": 1.5, "across": rng.uniform(1.8, 3.5)}.get(shot, 0.8)

    tried: list[tuple[float, np.ndarray, float]] = []
    for _ in range(200):
        places, headings = _candidates(floor, rng, shot, 16)
        points = np.column_stack([places, np.full(len(places), height)])
        clear = np.flatnonzero(floor_clearance(floor, points) > 0.25)
        for point, yaw in zip(points[clear[:4]], headings[clear[:4]], strict=True):
            # Level, because the floor is always near a low camera, and that is no reason to turn away.
            depth = trace(floor, aimed_view(point, (yaw, 0, 0), 12 if shot == "along" else 40, _PROBE_SIZE)).depth
            ahead = float(np.median(depth[:4]))
            tried.append((abs(ahead - wanted) - 0.3 if shot == "close" else wanted - ahead, point, yaw))
        if tried and (len(tried) >= _TRIES or min(miss for miss, _, _ in tried) < 0):
            _, point, yaw = min(tried, key=lambda attempt: max(attempt[0], 0))
            return aimed_view(point, (yaw, pitch, roll), fov_degrees, size)
    raise ValueError(f"found no free place for a camera at a height of {height:.2f} m")
