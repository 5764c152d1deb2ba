"""A Kalman filter over the box and the camera in it.

Its state is the solver's 12 freedoms, then the camera's position. The unit of length is arbitrary but fixed.
"""

import numpy as np

from roombox.layout.box import FLOOR, OUTWARD, Boxes
from roombox.solver.motion import FARTHEST, FREEDOMS, NEARNESS, TURN, Load, moved, rotation_of

_POSITION = slice(FREEDOMS, FREEDOMS + 3)
_DIAGONAL = np.diag_indices(FREEDOMS)
_ZOOM = 3
_NEW_FACE_VARIANCE = 0.25
_FIRST_LOOK = 1 / 8
"""How much a cold solve counts for: its errors are far larger than the sharpness of its edges suggests."""
_WANDER = np.array([1e-6] * 3 + [0] * 3 + [0.02] * 4 + [0, 0.003])
"""Variance added for each fresh look. Rooms are not quite boxes, and an early mistake must not set hard."""
_NEAREST = 15.0
"""The first view's nearest face is at 1. A camera this much nearer to a face is passing through it."""


class Belief:
    def __init__(self, box: Boxes, covariance: np.ndarray, position: np.ndarray) -> None:
        """`covariance` is over the box's 12 freedoms."""
        self.box, self.position = box, position
        self.covariance = np.pad(covariance, (0, 3))

    @staticmethod
    def from_solution(box: Boxes, stiffness: np.ndarray, shown: np.ndarray) -> "Belief":
        """Start from a cold solve. Faces out of view are unknown. The floor is the ruler, or else all that show."""
        unit = np.concatenate([np.zeros(6), np.arange(6) == FLOOR if shown[FLOOR] else shown])
        covariance = np.linalg.inv(_FIRST_LOOK * stiffness + 1e6 * np.outer(unit, unit))
        nearness = np.where(shown, box.nearness / box.nearness[0, shown].max(), FARTHEST)
        return Belief(Boxes(box.rotation, nearness, box.intrinsics), covariance, np.zeros(3))

    @property
    def known(self) -> np.ndarray:
        """6: which faces have a place."""
        return self.box.nearness[0] > 10 * FARTHEST

    @property
    def offsets(self) -> np.ndarray:
        """6: each face's place along its outward normal."""
        return OUTWARD @ self.position + 1 / self.box.nearness[0]

    def relative_spread(self, reference: int) -> np.ndarray:
        """6: the standard deviation of each face's distance as a fraction of it, with this face's as the ruler."""
        covariance = self.covariance[NEARNESS, NEARNESS]
        variance = covariance.diagonal() - 2 * covariance[reference] + covariance[reference, reference]
        return np.sqrt(np.maximum(variance, 0))

    def move(self, turn: np.ndarray, step: np.ndarray, covariance: np.ndarray) -> bool:
        """Turn about the camera's axes and step along the room's. False, with nothing done, if that leaves the box."""
        known = self.known
        remaining = 1 - known * self.box.nearness[0] * (OUTWARD @ step)
        nearness = self.box.nearness / np.maximum(remaining, 1e-9)
        if nearness.max() > _NEAREST:
            return False
        rotation = rotation_of(turn[None])
        self.box = Boxes(self.box.rotation @ rotation, nearness, self.box.intrinsics)
        self.position = self.position + step
        change = np.eye(FREEDOMS + 3)
        change[TURN, TURN] = rotation[0].T
        change[NEARNESS, NEARNESS] /= remaining
        noise = np.zeros((FREEDOMS + 3, 6))
        noise[TURN, :3] = np.eye(3)
        noise[NEARNESS, 3:] = (known * nearness[0])[:, None] * OUTWARD
        noise[_POSITION, 3:] = np.eye(3)
        self.covariance = change @ self.covariance @ change.T + noise @ covariance @ noise.T
        return True

    def correct(self, load: Load, weight: float, zoom: tuple[float, float] | None) -> None:
        """Give way to this frame's forces, counted as `weight` of an independent look; and to a measured zoom."""
        pulled = load.stiffness[0].diagonal() > 0
        self.covariance[_DIAGONAL] += weight * _WANDER * pulled
        force, stiffness = weight * load.force[0], weight * load.stiffness[0]
        if zoom:
            force[_ZOOM] += zoom[0] / zoom[1]
            stiffness[_ZOOM, _ZOOM] += 1 / zoom[1]
        reach = self.covariance[:, :FREEDOMS]
        gain = reach @ np.linalg.inv(np.eye(FREEDOMS) + stiffness @ reach[:FREEDOMS])
        move = gain @ force
        known = self.known
        self.box = moved(self.box, move[None, :FREEDOMS])
        self.box.nearness[0, ~known] = FARTHEST
        self.position = self.position + move[_POSITION]
        covariance = self.covariance - gain @ stiffness @ reach.T
        self.covariance = (covariance + covariance.T) / 2

    def place(self, face: int, nearness: float) -> None:
        """Forget what was known of a face, and put it here; FARTHEST makes it unknown."""
        row = NEARNESS.start + face
        self.box = self.box[[0]]
        self.box.nearness[0, face] = nearness
        self.covariance[row] = self.covariance[:, row] = 0
        self.covariance[row, row] = _NEW_FACE_VARIANCE

    def bring_nearer(self, faces: np.ndarray, factor: float) -> None:
        """Move the faces that a mask chooses all together, and doubt how far that should have been."""
        self.box = self.box[[0]]
        self.box.nearness[0, faces] *= np.clip(factor, 1 / 3, 3)
        self.covariance[NEARNESS, NEARNESS] += _NEW_FACE_VARIANCE * np.outer(faces, faces)

    def measure_by_floor(self) -> None:
        """Make the floor's distance the ruler from now on, so that doubt about it becomes doubt about all else."""
        change = np.eye(FREEDOMS + 3)
        change[NEARNESS, NEARNESS.start + FLOOR] -= self.known
        self.covariance = change @ self.covariance @ change.T
        self.covariance[_POSITION] = self.covariance[:, _POSITION] = 0
