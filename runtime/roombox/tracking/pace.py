"""How the camera is expected to move next: as the host says, or as it has been moving."""

import cv2
import numpy as np

from roombox.layout.box import Boxes
from roombox.tracking.egomotion import Motion

_SPIN_CHANGE = 0.5
"""Radians a second, from one frame to the next."""
_LEAST_SPEED_CHANGE, _SPEED_CHANGE = 0.1, 0.2
"""In the box's unit a second, and as a share of the speed. A step looks much like a turn, and this tells them apart."""
_LEVEL = 0.3
"""How much of that a camera at a known height may have upward: a carried one bobs."""
_FIRST_SPEED = 0.6
_SMOOTHING = 0.5
_HOST_TURN, _HOST_STEP = 1e-4, 0.02
_PERSISTENCE = 8.0
"""The same points make the same mistake frame after frame, so errors add up faster than chance."""
_SCALE_ERROR = 0.3
_DRIFT = 0.002


class Pace:
    def __init__(self, level: bool) -> None:
        """`level`: the camera stays at about one height."""
        self._level = level
        self.spin, self._velocity = np.zeros(3), np.zeros(3)
        """In camera axes, for a second."""
        self._doubt = _FIRST_SPEED

    def expect(self, box: Boxes, seconds: float, host: np.ndarray | None, metres_per_unit: float | None) -> Motion:
        """`host` is the camera's pose in its earlier one."""
        turn, step = self.spin * seconds, self._velocity * seconds
        turn_spread = _SPIN_CHANGE * seconds
        step_spread = (self._doubt + _LEAST_SPEED_CHANGE) * seconds + _SPEED_CHANGE * np.linalg.norm(step)
        if host is not None:
            turn, turn_spread = cv2.Rodrigues(host[:3, :3])[0][:, 0].astype(float), _HOST_TURN
            if metres_per_unit:
                step = host[:3, 3] / metres_per_unit
                step_spread = 1e-4 + _HOST_STEP * np.linalg.norm(step)
        covariance = np.diag(np.repeat([turn_spread, step_spread], 3) ** 2)
        if self._level and host is None:
            up = box.rotation[0, 2]
            covariance[3:, 3:] -= (1 - _LEVEL**2) * step_spread**2 * np.outer(up, up)
        return Motion(turn, step, covariance)

    def take(self, motion: Motion, box: Boxes, seconds: float, hosted: bool) -> tuple[np.ndarray, np.ndarray]:
        """Note a measured motion. Returns its step along the room's axes, and the covariance of the turn and that."""
        self.spin = motion.turn / seconds
        self._velocity += (1 if self._doubt > 0.1 else _SMOOTHING) * (motion.step / seconds - self._velocity)
        self._doubt /= 2
        axes = np.eye(6)
        axes[3:, 3:] = box.rotation[0]
        axes[5] *= hosted or not self._level
        step = axes[3:, 3:] @ motion.step
        covariance = _PERSISTENCE * axes @ motion.covariance @ axes.T
        covariance[:3, :3] += _DRIFT**2 * np.linalg.norm(motion.turn) * np.eye(3)
        covariance[3:, 3:] += 0 if hosted else _SCALE_ERROR**2 * np.outer(step, step)
        return step, covariance
