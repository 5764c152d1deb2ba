"""The host's poses, checked against the motion that the picture shows."""

import logging
from collections import deque
from enum import Enum, auto

import numpy as np

from roombox.geometry.poses import inverse, pose_of, rotation_vector

_log = logging.getLogger(__name__)
_OPENGL = np.diag([1.0, -1, -1, 1])
_BODY = pose_of(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.zeros(3))
_MISTAKES = {
    "they are inverted: give world_from_camera, not camera_from_world": inverse,
    "their camera axes are OpenGL's, with y up and z back: convert them with roombox.room.platforms": (
        lambda pose: pose @ _OPENGL
    ),
    "their axes are a robot body's, with x forward and z up: give the pose of the optical frame": (
        lambda pose: pose @ _BODY
    ),
}
_FEWEST_CHECKS, _CHECKS, _FRAMES = 4, 16, 600
_CLEAR_MOTION = 0.02
"""Radians of turn, or of parallax."""
_WRONG_UNITS = 12.0
"""The picture's own unit comes from a guess at the camera's height, so only a gross ratio means anything."""
_LAGS = np.concatenate([np.arange(-3, -1, 0.25), np.arange(-1, 1, 0.1), np.arange(1, 12.1, 0.25)])
"""Frames."""


class Trust(Enum):
    UNPROVEN = auto()
    """Its poses are taken unless the picture shows otherwise."""
    PROVEN = auto()
    """They are taken unless they jump."""
    LATE = auto()
    """They only steady the visual odometry, and give it metres."""
    REJECTED = auto()


class Host:
    def __init__(self) -> None:
        self.trust = Trust.UNPROVEN
        self._poses: deque[np.ndarray | None] = deque(maxlen=_FRAMES)
        self._turned: deque[np.ndarray] = deque(maxlen=_FRAMES)
        """The running sum of its turns, in camera axes."""
        self._frame, self._keyframe = -1, 0
        self._travel: float | None = None
        self._travels = np.zeros(2)
        """Since the last keyframe; and of late, by the host and by the picture."""
        self._checks: deque[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]] = deque(maxlen=_CHECKS)
        """Two keyframes' numbers and host poses, and the turn and parallax that the picture showed between them."""

    @property
    def rejected(self) -> bool:
        return self.trust is Trust.REJECTED

    def take(self, pose: np.ndarray | None) -> None:
        """Note the next frame's world_from_camera."""
        last = self._poses[-1] if self._poses else None
        turn = np.zeros(3) if pose is None or last is None else rotation_vector(last[:3, :3].T @ pose[:3, :3])
        self._turned.append(turn + (self._turned[-1] if self._turned else 0))
        self._poses.append(pose)
        self._frame += 1

    def reject(self, why: str) -> None:
        _log.warning("the host's poses are not used, because %s", why)
        self.trust = Trust.REJECTED

    def check(self, seen: np.ndarray | None, inverse_depth: float) -> bool:
        """At a keyframe, given its pose in the one before as the picture has it. True if trust was lost."""
        first, self._keyframe = self._keyframe, self._frame
        before = self._poses[first - self._frame - 1] if 0 < self._frame - first < len(self._poses) else None
        after, self._travel = self._poses[-1], None
        if before is None or after is None or seen is None:
            return False
        self._travel = float(np.linalg.norm(after[:3, 3] - before[:3, 3]))
        motion = np.concatenate([rotation_vector(seen[:3, :3]), inverse_depth * seen[:3, 3]])
        if self.trust in (Trust.REJECTED, Trust.LATE) or np.linalg.norm(motion) < _CLEAR_MOTION:
            return False
        self._checks.append((first, self._frame, before, after, motion))
        if len(self._checks) < _FEWEST_CHECKS:
            return False
        motions = np.array([check[4] for check in self._checks])
        reported = _motions([check[2:4] for check in self._checks])
        if not self._check_lag(motions, reported):
            self._check_axes_and_units(motions, reported, inverse_depth)
        return self.trust in (Trust.REJECTED, Trust.LATE)

    def stretch(self, travel: float) -> float:
        """After `check`, given how far the picture says the camera went: by what to multiply the odometry's lengths.

        Late poses lead the wrong way, but they still lead about as far.
        """
        if self.trust is not Trust.LATE or self._travel is None:
            return 1.0
        self._travels = 0.85 * self._travels + (min(self._travel, 3 * travel + 0.05), travel)
        factor = float(np.clip(((self._travels[0] + 0.1) / (self._travels[1] + 0.1)) ** 0.5, 0.85, 1.15))
        self._travels[1] *= factor
        return factor

    def _check_axes_and_units(self, motions: np.ndarray, reported: np.ndarray, inverse_depth: float) -> None:
        misfit = _misfit(reported, motions)
        parallax, travel = (np.linalg.norm(rows[:, 3:], axis=1) for rows in (motions, reported))
        if np.median(travel * inverse_depth / (parallax + _CLEAR_MOTION / 4)) > _WRONG_UNITS:
            if misfit < 0.5 or len(motions) > 2 * _FEWEST_CHECKS:
                self.reject("they move far more than the picture does: give metres, not centimetres or millimetres")
        elif misfit < 0.3:
            self.trust = Trust.PROVEN
        if misfit < 0.5 or self.trust is not Trust.UNPROVEN:
            return
        pairs = [check[2:4] for check in self._checks]
        misfits = {
            why: _misfit(_motions([(mend(a), mend(b)) for a, b in pairs]), motions) for why, mend in _MISTAKES.items()
        }
        why = min(misfits, key=misfits.__getitem__)
        if misfits[why] < 0.4 * misfit:
            self.reject(why)
        elif misfit > 0.8 and len(motions) > 2 * _FEWEST_CHECKS:
            self.reject("they do not move as the picture does: give this camera's pose, in OpenCV's axes")

    def _check_lag(self, motions: np.ndarray, reported: np.ndarray) -> bool:
        """Whether its turns match those that were seen much better after some delay."""
        now = np.minimum(np.linalg.norm((reported - motions)[:, :3], axis=1), 0.1)
        if now.mean() < 0.004:
            return False
        frames, turned = np.arange(self._frame + 1 - len(self._turned), self._frame + 1), np.array(self._turned)
        spans = np.array([check[:2] for check in self._checks]) + _LAGS[:, None, None]
        turns = np.stack([np.diff(np.interp(spans, frames, sums))[..., 0] for sums in turned.T], axis=2)
        errors = np.minimum(np.linalg.norm(turns - motions[:, :3], axis=2), 0.1)
        known = (spans[..., 1] <= frames[-1]) & (spans[..., 0] >= frames[0])
        gains = ((errors * known).sum(axis=1) + 0.01) / (known @ now + 0.01)
        best = np.where(known.sum(axis=1) >= _FEWEST_CHECKS, gains, 1).argmin()
        close = (errors[best] < 0.6 * now) & (errors[best] < 0.25 * np.linalg.norm(motions[:, :3], axis=1) + 0.003)
        if gains[best] < 0.55 and close[known[best]].sum() >= _FEWEST_CHECKS:
            _log.warning("the host's poses are about %.1f frames late: give each picture's own pose", _LAGS[best])
            self.trust = Trust.LATE
        return self.trust is Trust.LATE


def _motions(pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    steps = [inverse(before) @ after for before, after in pairs]
    return np.array([[*rotation_vector(step[:3, :3]), *step[:3, 3]] for step in steps])


def _misfit(reported: np.ndarray, seen: np.ndarray) -> float:
    """The usual error as a share of the motion. Of travel, only the direction counts."""
    lengths = [np.linalg.norm(rows[:, 3:], axis=1, keepdims=True) for rows in (seen, reported)]
    errors = np.hstack([reported[:, :3], reported[:, 3:] * lengths[0] / (lengths[1] + 1e-9)]) - seen
    return float(np.median(np.linalg.norm(errors, axis=1) / np.linalg.norm(seen, axis=1)))
