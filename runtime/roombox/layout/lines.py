"""The picture's own straight lines. Most run along a room's three axes, so they tell how the camera is turned."""

import cv2
import numpy as np

from roombox.geometry.box import Boxes
from roombox.layout.motion import CROSS, FREEDOMS, NormalEquations, moved

_SHORTEST, _LONG, _NOISE = 2.5, 20.0, 0.12
"""Map pixels: the shortest line that counts, the length past which more helps less, and the error of its ends."""
_TOLERANCES = (0.15, 0.08, 0.04, 0.02, 0.012)
"""Radians by which a line may miss its vanishing point, from the first step to the last."""
_NEAR_VANISHING = 12.0
"""Map pixels. A line is trusted no more for being still nearer to its vanishing point."""
_LEASH = 0.1
_SLACK = np.array([0.005] * 3 + [0.03, 0.02, 0.02])
"""However many lines agree, they tell the camera no better than this: furniture is not quite square to the room."""
_FAR = 0.3
"""More slack for each unit that they move the camera, since far axes may be those of something else."""
_CAMERA = slice(0, 6)


class Lines:
    def __init__(self, grey: np.ndarray, map_size: tuple[int, int]) -> None:
        found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE).detect(grey)[0]
        ends = (np.reshape([] if found is None else found, (-1, 2, 2)) + 0.5) * map_size / grey.shape[::-1] - 0.5
        steps = ends[:, 1] - ends[:, 0]
        lengths = np.hypot(*steps.T)
        long = lengths > _SHORTEST
        self._normals = (steps[:, ::-1] * (1, -1) / lengths[:, None])[long]
        self._points = ends[long].mean(axis=1)
        self._weights = (lengths[long] / _NOISE) ** 2 / (1 + lengths[long] / _LONG)

    def planes(self, intrinsics: np.ndarray) -> np.ndarray:
        """N x 7: the unit normal of the plane through each and the camera, the unit ray to its middle, its weight."""
        rays = np.column_stack([(self._points - intrinsics[2:]) / intrinsics[:2], np.ones(len(self._points))])
        across = self._normals * intrinsics[:2]
        normals = np.column_stack([across, -(across * rays[:, :2]).sum(axis=1)])
        units = [rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (normals, rays)]
        return np.column_stack([*units, np.sqrt(self._weights) * _NOISE / 6])

    def equations(self, box: Boxes, lens_known: bool) -> NormalEquations:
        """Their pull on one box's camera, toward the nearby camera that most of them agree with."""
        leash = np.diag(np.array([_LEASH] * 3 + ([1e-5] * 3 if lens_known else [0.2, 0.03, 0.03])) ** -2.0)
        move = np.zeros((1, FREEDOMS))
        for tolerance in _TOLERANCES:
            misses, rates = self._misses(moved(box, move))
            pull = rates.T * (self._weights / (1 + (misses / tolerance) ** 2) ** 2)
            stiffness = pull @ rates
            force = stiffness @ move[0, _CAMERA] - pull @ misses
            move[0, _CAMERA] = np.linalg.solve(stiffness + leash, force)
        slack = np.linalg.inv(np.eye(6) + stiffness * (_SLACK**2 + (_FAR * move[0, _CAMERA]) ** 2))
        pulled = NormalEquations.zero(1)
        pulled.force[0, _CAMERA], pulled.stiffness[0, _CAMERA, _CAMERA] = slack @ force, slack @ stiffness
        return pulled

    def _misses(self, box: Boxes) -> tuple[np.ndarray, np.ndarray]:
        """The angle by which each line misses the nearest vanishing point, and its rate in the camera's freedoms."""
        focal, axes = box.intrinsics[0, :2], box.rotation[0]
        offsets = self._points - box.intrinsics[0, 2:]
        planes = np.column_stack([self._normals * focal, -(self._normals * offsets).sum(axis=1)])
        x, y = (focal[i] * axes[:, i] - offsets[:, i, None] * axes[:, 2] for i in (0, 1))
        reach = np.sqrt(x * x + y * y) + 1e-9
        misses = planes @ axes.T / reach
        line, axis = np.arange(len(planes)), np.abs(misses).argmin(axis=1)
        along = axes[axis]
        turn = (planes[:, :, None] * along[:, None]).reshape(-1, 9) @ -CROSS.reshape(3, 9).T
        zoom = (planes[:, :2] * along[:, :2]).sum(axis=1, keepdims=True)
        rates = np.hstack([turn, zoom, planes[:, :2] * along[:, 2:]]) / np.maximum(
            reach[line, axis, None], _NEAR_VANISHING
        )
        return misses[line, axis], rates
