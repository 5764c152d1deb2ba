"""How near the followed points are. Each starts at the box's own depth, and parallax corrects it."""

import numpy as np

_FIRST_SPREAD = 0.3
_WANDER = 0.004
_SETTLED = 0.12
_ON_A_FACE = 0.06
_FLOOR_VOTES = 3.0
"""The floor's distance is the unit, so a point on it is a better ruler than one on a wall."""
_PULL = 0.05


class Depths:
    """A Kalman filter's state over the points' inverse depths, in the box's unit."""

    def __init__(self) -> None:
        self.nearness, self.covariance = np.empty(0), np.empty((0, 0))

    def extend(self, box_nearness: np.ndarray) -> None:
        """Take in the points past the known ones, given the box's nearness behind every point."""
        known = len(self.nearness)
        if len(box_nearness) > known:
            self.nearness = np.concatenate([self.nearness, box_nearness[known:]])
            covariance = np.diag((_FIRST_SPREAD * self.nearness) ** 2)
            covariance[:known, :known] = self.covariance
            self.covariance = covariance

    def of(self, points: np.ndarray) -> "Depths":
        """Those of the points that a mask chooses."""
        chosen = Depths()
        chosen.nearness, chosen.covariance = self.nearness[points], self.covariance[points][:, points]
        return chosen

    def scale(self, factors: np.ndarray) -> None:
        self.nearness = self.nearness * factors
        self.covariance = self.covariance * factors * factors[:, None] + np.diag((_WANDER * self.nearness) ** 2)

    def tie_to(self, box_nearness: np.ndarray, on_floor: np.ndarray, shift: float) -> None:
        """Parallax has no unit of its own: move the farthest large cluster of points toward the faces behind it."""
        settled = self.covariance.diagonal() < (_SETTLED * self.nearness) ** 2 + self.covariance.mean()
        gaps = np.log(self.nearness / box_nearness)[settled]
        if len(gaps) < 6:
            return
        votes = np.where(on_floor, _FLOOR_VOTES, 1)[settled]
        apart = gaps - gaps[:, None]
        near = np.abs(apart) < _ON_A_FACE
        cluster = near[((near - 0.7 * (apart < -_ON_A_FACE)) @ votes).argmax()] * votes
        self.scale(np.full(len(self.nearness), np.exp(-min(_PULL * shift, 0.3) * (cluster @ gaps) / cluster.sum())))
