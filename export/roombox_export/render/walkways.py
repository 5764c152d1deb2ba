"""Where one can walk on a floor, and the way from one place to another."""

import heapq
import math

import cv2
import numba
import numpy as np

from .floor import Floor
from .floor_plan import HEADROOM

PATH_STEP = 0.05
_GRID_STEP = 0.1
_LEAST_CLEARANCE, _AMPLE_CLEARANCE = 0.25, 0.9
_PATH_SMOOTHING = 0.18


@numba.njit(cache=True)
def _cheapest_path(cost: np.ndarray, start: tuple[int, int], goals: np.ndarray) -> list[tuple[int, int]]:
    """A best-first search to the nearest goal, which must be in reach. The grid's border must cost infinity."""
    came_from = {start: start}
    queue = [(0.0, start)]
    while queue:
        spent, node = heapq.heappop(queue)
        if goals[node]:
            break
        for across, up in ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)):
            beyond = node[0] + across, node[1] + up
            if cost[beyond] < np.inf and beyond not in came_from:
                came_from[beyond] = node
                heapq.heappush(queue, (spent + cost[beyond] * math.hypot(across, up), beyond))
    path = [node]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]


def smoothed(samples: np.ndarray, sigma: float, keep_slope: bool = False) -> np.ndarray:
    """A Gaussian blur of N x columns, `sigma` samples wide. With `keep_slope`, the ends stay where they are."""
    reach = math.ceil(4 * sigma)
    pads = ((reach, reach), (0, 0))
    padded = np.pad(samples, pads, "reflect", reflect_type="odd") if keep_slope else np.pad(samples, pads, "edge")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), sigmaX=0, sigmaY=sigma)[reach:-reach]


def resampled(samples: np.ndarray, at: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """N x columns, known `at` N rising times or distances, at the `wanted` ones."""
    return np.column_stack([np.interp(wanted, at, column) for column in samples.T])


def distances_along(path: np.ndarray) -> np.ndarray:
    return np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))


def headings_along(path: np.ndarray) -> np.ndarray:
    """Unwrapped, and steadied over about half a metre."""
    ahead = np.gradient(smoothed(path, 0.35 / PATH_STEP, keep_slope=True), axis=0)
    return np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))


class Walkways:
    """A grid over the floor, whose free nodes all reach one another."""

    def __init__(self, floor: Floor) -> None:
        boxes = floor.cells.boxes[..., :2]
        self._origin = boxes[:, 0].min(axis=0) - 2 * _AMPLE_CLEARANCE
        shape = self._node(boxes[:, 1].max(axis=0) + 2 * _AMPLE_CLEARANCE)
        self._clearance = np.zeros(shape, np.float32)
        for box in boxes:
            self._clearance[self._window(box)] = _AMPLE_CLEARANCE
        obstacles = np.concatenate([room.obstacles for room in floor.rooms])
        for low, high in obstacles[obstacles[:, 0, 2] < HEADROOM, :, :2]:
            window = self._window(np.array([low - _AMPLE_CLEARANCE, high + _AMPLE_CLEARANCE]))
            points = self._points(window)
            distance = np.linalg.norm(np.maximum(low - points, points - high).clip(min=0), axis=-1)
            self._clearance[window] = np.minimum(self._clearance[window], distance)
        free = (self._clearance >= _LEAST_CLEARANCE).astype(np.uint8)
        regions = cv2.connectedComponents(free, connectivity=8)[1]
        self._clearance *= regions == np.bincount(regions[regions > 0]).argmax()
        with np.errstate(divide="ignore"):
            # People keep to the middle of a gap.
            self._cost = 1 + 0.25 / self._clearance**2

    def _node(self, point: np.ndarray) -> tuple[int, int]:
        x, y = np.rint((point - self._origin) / _GRID_STEP).astype(int).tolist()
        return x, y

    def _window(self, box: np.ndarray) -> tuple[slice, slice]:
        (left, near), (right, far) = np.ceil((box - self._origin) / _GRID_STEP - 1e-6).astype(int).tolist()
        return np.s_[left:right, near:far]

    def _points(self, window: tuple[slice, slice]) -> np.ndarray:
        return np.moveaxis(np.mgrid[window], 0, -1) * _GRID_STEP + self._origin

    def place_near(self, point: np.ndarray, box: np.ndarray) -> np.ndarray | None:
        """A free and roomy (x, y) near this one and within a (low, high) box, if the box has any."""
        window = self._window(box)
        points, clearance = self._points(window), self._clearance[window]
        if not clearance.any():
            return None
        merit = 2 * clearance - np.linalg.norm(points - point, axis=-1)
        return points[clearance > 0][merit[clearance > 0].argmax()]

    def path(self, start: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """N x 2, about PATH_STEP apart: a smooth way from one free place to the nearest of some others."""
        is_goal = np.zeros(self._cost.shape, bool)
        for goal in goals:
            is_goal[self._node(goal)] = True
        corners = np.array(_cheapest_path(self._cost, self._node(start), is_goal)) * _GRID_STEP + self._origin
        along = distances_along(corners)
        even = resampled(corners, along, np.linspace(0, along[-1], int(along[-1] / PATH_STEP) + 2))
        return smoothed(even, _PATH_SMOOTHING / PATH_STEP, keep_slope=True)
