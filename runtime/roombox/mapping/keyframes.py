"""The keyframes' poses and observations, and the camera's own pose, which corrections move together."""

import numpy as np

from roombox.geometry.box import FLOOR, OUTWARD
from roombox.geometry.poses import pose_of, rigid, rotation_matrix
from roombox.layout.motion import rotation_of
from roombox.mapping.observations import OBSERVATION, Observation, Sensor
from roombox.mapping.walls import Placed

_KEYFRAME = np.dtype(
    [
        ("number", int),
        ("rotation", float, (3, 3)),
        ("position", float, 3),
        ("step", float, 3),
        ("share", float, 2),
        ("novelty", float),
    ]
)
"""`step` led to it from the keyframe before. `share` is how much of the camera's present error in rotation, and in
position, it has too."""
_NEW_VIEW = 0.1, 0.25
"""Radians, or metres, from the nearest keyframe, at which a view counts in full."""
_FARTHEST_EDGE = 12.0
_LONGEST_REACH = 1.3


class Keyframes:
    """A Kalman filter on the camera's pose, whose updates reach back to the keyframes as a smoother's do."""

    def __init__(self, pose: np.ndarray, rotation_sigma: float, most: int) -> None:
        self.pose = pose
        """Map from camera."""
        self.rotation_covariance, self.position_variance = rotation_sigma**2 * np.eye(3), np.full(3, 1e-8)
        self.table, self.rows = np.empty(0, _KEYFRAME), np.empty(0, OBSERVATION)
        self._most, self._count, self._last = most, 0, pose[:3, 3]

    @property
    def rotation_sigma(self) -> float:
        return float(np.sqrt(np.trace(self.rotation_covariance)))

    def predict(self, step: np.ndarray, rotation_variance: float, position_variance: float) -> None:
        """Move the camera by odometry."""
        self.pose = rigid(self.pose @ step)
        self.doubt(rotation_variance, position_variance)

    def doubt(self, rotation_variance: float | np.ndarray, position_variance: float) -> None:
        before = np.array([self.rotation_covariance.trace() / 3, self.position_variance.mean()])
        self.table["share"] *= before / (before + np.array([np.mean(rotation_variance), position_variance]))
        self.rotation_covariance = self.rotation_covariance + rotation_variance * np.eye(3)
        self.position_variance = self.position_variance + position_variance

    def turn(self, turn: np.ndarray, information: np.ndarray) -> None:
        """Correct the camera's rotation, about the map's axes, by a measurement that holds this information."""
        self.rotation_covariance = np.linalg.inv(np.linalg.inv(self.rotation_covariance) + information)
        table, position = self.table, self.pose[:3, 3]
        turns = rotation_of(np.append(table["share"][:, 0], 1)[:, None] * turn)
        steps = np.diff(np.vstack([np.zeros(3), table["position"], position]), axis=0)
        positions = (turns @ steps[:, :, None])[..., 0].cumsum(axis=0)
        table["rotation"], table["position"] = turns[:-1] @ table["rotation"], positions[:-1]
        self._last = self._last + positions[-1] - position
        self.pose = pose_of(rotation_matrix(turn) @ self.pose[:3, :3], positions[-1])

    def shift(self, axis: int, innovation: float, variance: float) -> None:
        """Correct one coordinate of the camera's position, by a measurement with this variance."""
        gain = self.position_variance[axis] / (self.position_variance[axis] + variance)
        self.position_variance[axis] *= 1 - gain
        self.table["position"][:, axis] += self.table["share"][:, 1] * gain * innovation
        self.pose = pose_of(self.pose[:3, :3], self.pose[:3, 3] + gain * innovation * np.eye(3)[axis])

    def place(self, pose: np.ndarray, rotation_sigma: float, position_sigma: float) -> None:
        """Put the camera somewhere that it did not walk to."""
        self.pose, self._last, self.table["share"] = pose, pose[:3, 3], 0
        self.rotation_covariance, self.position_variance = rotation_sigma**2 * np.eye(3), np.full(3, position_sigma**2)

    def add(self) -> int:
        """Make the camera's pose a keyframe, and return its number."""
        table, position = self.table, self.pose[:3, 3]
        apart = np.hypot(
            np.linalg.norm(table["rotation"][:, :, 2] - self.pose[:3, 2], axis=1) / _NEW_VIEW[0],
            np.linalg.norm(table["position"] - position, axis=1) / _NEW_VIEW[1],
        )
        if len(table) >= self._most:
            worth = np.bincount(self._indices(self.rows), self.rows["weight"] / self.rows["sigma"], len(table))
            least = int((table["novelty"] * (worth + 1))[: -self._most // 10].argmin())
            self.rows, table = self.rows[self.rows["keyframe"] != table["number"][least]], np.delete(table, least)
        self._count += 1
        new = self._count, self.pose[:3, :3], position, position - self._last, (1, 1), apart.min(initial=1)
        self.table, self._last = np.append(table, np.array([new], _KEYFRAME)), position
        return self._count

    def observe(self, number: int, rows: list[Observation], weight: float = 1.0) -> None:
        """Add to a keyframe's observations, which count as far as its view is new."""
        own = self.table[self.table["number"] == number]
        if len(own) and rows:
            new = np.array(rows, OBSERVATION)
            # Few keyframes have depth, so theirs is news even where the view is not.
            least = np.where(np.isin(new["sensor"], (Sensor.DEPTH, Sensor.STEREO)), 0.5, 0)
            new["keyframe"], new["weight"] = number, weight * new["weight"] * np.maximum(own["novelty"][0], least)
            self.rows = np.concatenate([self.rows, new[new["weight"] > 0.01]])

    def forget(self) -> None:
        self.table, self.rows = self.table[:0], self.rows[:0]

    def rescale(self, factor: float) -> None:
        """Multiply the lengths that came from the odometry."""
        self.table["position"] *= factor
        self.table["step"] *= factor
        self.rows["sight"][self.rows["sensor"] == Sensor.POINTS] *= factor
        self.pose, self._last = pose_of(self.pose[:3, :3], factor * self.pose[:3, 3]), factor * self._last

    @property
    def path(self) -> np.ndarray:
        """M x 2 x 3: the steps that the camera took."""
        return np.stack([self.table["position"] - self.table["step"], self.table["position"]], axis=1)

    def _indices(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.table["number"], rows["keyframe"])

    def placed(self, rows: np.ndarray, floor: float = 0, ceiling: float = 0) -> Placed:
        """Observations in the map's frame, given the floor's and the ceiling's z."""
        index = self._indices(rows)
        eyes, sensor = self.table["position"][index], rows["sensor"]
        sights = rows["sight"] @ self.table["rotation"][index].transpose(0, 2, 1)
        up = np.where(sensor == Sensor.CEILING_EDGE, 1, -1)
        clearance = np.maximum(np.where(up > 0, ceiling - eyes[:, 2], eyes[:, 2] - floor), 0.02)[:, None]
        slope = np.maximum(up[:, None] * sights[..., 2], np.linalg.norm(sights, axis=2) / _FARTHEST_EDGE)
        # A ceiling that was measured against the floor's edge is in camera heights.
        lengths = np.where((rows["face"] > FLOOR)[:, None], clearance, clearance / slope)
        sights *= np.where((sensor >= Sensor.FLOOR_EDGE)[:, None], lengths, 1)[..., None]
        # An edge that nears the horizon would seem to run on for ever.
        ranges = np.linalg.norm(sights, axis=2)
        walls = (rows["face"] < FLOOR) & (sensor >= Sensor.FLOOR_EDGE)
        kept = np.where(walls[:, None], np.minimum(_LONGEST_REACH * ranges[:, :1] / (ranges + 1e-9), 1) ** 2, 1)
        sights = sights[:, :1] + kept[..., None] * (sights - sights[:, :1])
        outward = OUTWARD[rows["face"]]
        distances = (sights[:, 0] * outward).sum(axis=1)
        sigmas = rows["sigma"] * np.abs(distances) + 0.003 * ranges[:, 0]
        return Placed(rows, eyes, eyes[:, None] + sights, (eyes * outward).sum(axis=1) + distances, sigmas)
