"""A camera's route through every room of a floor, as someone who maps it would walk."""

import math

import numpy as np
from numpy.random import Generator

from .floor import Floor
from .floor_plan import HEADROOM
from .views import View, aimed_view
from .walkways import Walkways, distances_along, headings_along, resampled, smoothed

_STOPS_APART = 2.5
# The route is planned at this rate, so that every frame rate samples the same one.
_PLANNING_RATE = 50
_HEADING_SMOOTHING_SECONDS = 0.4
_EASING_METRES = 0.08


def _stops(floor: Floor, walkways: Walkways) -> tuple[np.ndarray, list[bool]]:
    """A place in each part of each room, and whether to turn right round there. A corridor gets one such turn."""
    places, turns = [], []
    for number, room in enumerate(floor.rooms):
        cells = floor.cells.boxes[floor.cells.rooms == number]
        cells = cells[cells[:, 1, 2] == room.ceiling, :, :2]
        here: list[np.ndarray] = []
        for cell in sorted(cells, key=lambda cell: -np.prod(cell[1] - cell[0])):
            place = walkways.place_near(cell.mean(axis=0), cell)
            if place is not None and all(np.linalg.norm(place - other) > _STOPS_APART for other in here):
                turns.append(room.kind != "corridor" or not here)
                here.append(place)
        if not here:
            raise ValueError(f"there is no way to walk into room {number}")
        places += here
    return np.array(places), turns


def _waypoints(floor: Floor, rng: Generator, come_back: bool) -> np.ndarray:
    """N x (x, y, yaw): always on to the nearest stop that is left."""
    walkways = Walkways(floor)
    places, turns = _stops(floor, walkways)
    left, stop = list(range(1, len(places))), 0
    legs = [np.array([[*places[0], rng.uniform(0, 2 * math.pi)]])]
    while left or (come_back and stop != 0):
        goals = left or [0]
        path = walkways.path(places[stop], places[goals])
        yaw, facing = headings_along(path), legs[-1][-1, 2]
        turn = math.remainder(yaw[0] - facing, 2 * math.pi)
        yaw += facing + turn + math.copysign(2 * math.pi, turn) * turns[stop] - yaw[0]
        legs.append(np.column_stack([path, yaw]))
        stop = goals[np.linalg.norm(places[goals] - path[-1], axis=1).argmin()]
        left = [other for other in left if other != stop]
    legs.append(legs[-1][-1:] + np.array([0, 0, 2 * math.pi]))
    return np.concatenate(legs)


def tour(
    floor: Floor,
    rng: Generator,
    size: tuple[int, int],
    camera_height: float = 1.4,
    speed: float = 0.7,
    fps: float = 10,
    fov_degrees: float = 77,
    turn_degrees_per_second: float = 45,
    come_back: bool = False,
) -> list[View]:
    """View i is at i / fps seconds. `speed` is the top speed in m/s: the camera slows for bends, and stops to look."""
    if not 0 < camera_height < HEADROOM:
        raise ValueError(f"camera_height must be between 0 and {HEADROOM} m, not {camera_height}")
    for name, value in {"speed": speed, "fps": fps, "turn_degrees_per_second": turn_degrees_per_second}.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be a positive number, not {value}")
    waypoints = _waypoints(floor, rng, come_back)
    walking = np.diff(distances_along(waypoints[:, :2])) / speed
    turning = np.abs(np.diff(waypoints[:, 2])) / math.radians(turn_degrees_per_second)
    arrivals = np.cumsum([0, *np.maximum(walking, turning)])
    planned = np.arange(0, arrivals[-1], 1 / _PLANNING_RATE)
    track = resampled(waypoints, arrivals, planned)
    track[:, :2] = smoothed(track[:, :2], _EASING_METRES / speed * _PLANNING_RATE)
    track[:, 2:] = smoothed(track[:, 2:], _HEADING_SMOOTHING_SECONDS * _PLANNING_RATE)

    seconds = np.arange(0, arrivals[-1], 1 / fps)
    x, y, heading = resampled(track, planned, seconds).T
    # Glances to the sides, and nods that bring the floor's and the ceiling's edges into view.
    sway = np.sin(2 * math.pi * (seconds[:, None] / rng.uniform(5, 8, 3) + rng.random(3)))
    yaw, pitch, roll = np.radians(sway * (12, 7, 1.5) + (0, 3 - 6 * camera_height, 0)).T
    return [
        aimed_view(np.array([x[i], y[i], camera_height]), (heading[i] + yaw[i], pitch[i], roll[i]), fov_degrees, size)
        for i in range(len(seconds))
    ]
