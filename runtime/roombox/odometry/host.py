"""The host's poses, checked against the motion that the picture shows."""

import logging
from collections import deque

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
_LAGS = np.arange(-4, 12.1, 0.25)
"""Frames."""


class Host:
    def __init__(self) -> None:
        self.rejected = False
        """Its poses are wrong, and no longer used."""
        self.lag = 0.0
        """Frames by which they are late."""
        self._poses: deque[np.ndarray | None] = deque(maxlen=_FRAMES)
        self._turned: deque[np.ndarray] = deque(maxlen=_FRAMES)
        """The running sum of its turns, in camera axes."""
        self._frame, self._keyframe = -1, 0
        self._checks: deque[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]] = deque(maxlen=_CHECKS)
        """Two keyframes' numbers and host poses, and the turn and parallax that the picture showed between them."""

    def take(self, pose: np.ndarray | None) -> None:
        """Note the next frame's world_from_camera."""
        last = self._poses[-1] if self._poses else None
        turn = np.zeros(3) if pose is None or last is None else rotation_vector(last[:3, :3].T @ pose[:3, :3])
        self._turned.append(turn + (self._turned[-1] if self._turned else 0))
        self._poses.append(pose)
        self._frame += 1

    def reject(self, why: str) -> None:
        _log.warning("the host's poses are not used, because %s", why)
        self.rejected = True

    def check(self, seen: np.ndarray | None, inverse_depth: float) -> bool:
        """At a keyframe, given its pose in the one before as the picture has it. True if the verdict has changed."""
        first, self._keyframe = self._keyframe, self._frame
        if self.rejected or seen is None or not 0 < self._frame - first < len(self._poses):
            return False
        before, after = self._poses[first - self._frame - 1], self._poses[-1]
        motion = np.concatenate([rotation_vector(seen[:3, :3]), inverse_depth * seen[:3, 3]])
        if before is None or after is None or np.linalg.norm(motion) < _CLEAR_MOTION:
            return False
        self._checks.append((first, self._frame, before, after, motion))
        if len(self._checks) < _FEWEST_CHECKS:
            return False
        motions = np.array([check[4] for check in self._checks])
        reported = _motions([check[2:4] for check in self._checks])
        return self._check_lag(motions, reported) or self._check_axes(motions, reported, inverse_depth)

    def _check_axes(self, motions: np.ndarray, reported: np.ndarray, inverse_depth: float) -> bool:
        misfit = _misfit(reported, motions)
        if misfit > 0.6 and not self.lag:
            misfits = {
                why: _misfit(_motions([(mend(a), mend(b)) for _, _, a, b, _ in self._checks]), motions)
                for why, mend in _MISTAKES.items()
            }
            why = min(misfits, key=misfits.__getitem__)
            if misfits[why] < 0.4 * misfit:
                self.reject(why)
            elif misfit > 0.9 and len(motions) > 2 * _FEWEST_CHECKS:
                self.reject("they do not move as the picture does: give this camera's pose, in OpenCV's axes")
            return self.rejected
        parallax, travel = (np.linalg.norm(rows[:, 3:], axis=1) for rows in (motions, reported))
        if np.median(travel * inverse_depth / (parallax + _CLEAR_MOTION / 4)) > _WRONG_UNITS:
            self.reject("they move far more than the picture does: give metres, not centimetres or millimetres")
        return self.rejected

    def _check_lag(self, motions: np.ndarray, reported: np.ndarray) -> bool:
        """Find the delay at which its turns best match those that were seen."""
        if not self.lag and np.abs(reported - motions)[:, :3].sum(axis=1).mean() < 0.004:
            return False
        frames, turned = np.arange(self._frame + 1 - len(self._turned), self._frame + 1), np.array(self._turned)
        spans = np.array([check[:2] for check in self._checks]) + _LAGS[:, None, None]
        turns = np.stack([np.diff(np.interp(spans, frames, sums))[..., 0] for sums in turned.T], axis=2)
        errors = np.minimum(np.linalg.norm(turns - motions[:, :3], axis=2), 0.1)
        known = (spans[..., 1] <= frames[-1]) & (spans[..., 0] >= frames[0])
        now = errors[np.abs(_LAGS - self.lag).argmin()]
        gains = ((errors * known).sum(axis=1) + 0.005) / ((now * known).sum(axis=1) + 0.005)
        best = np.where(known.sum(axis=1) >= _FEWEST_CHECKS, gains, 1).argmin()
        fits = (errors[best] < 0.25 * np.linalg.norm(motions[:, :3], axis=1) + 0.003)[known[best]].sum()
        if gains[best] > 0.55 or fits < _FEWEST_CHECKS:
            return False
        was_late, self.lag = bool(self.lag), float(_LAGS[best]) * (abs(_LAGS[best]) >= 0.5)
        if self.lag and not was_late:
            _log.warning("the host's poses are about %.1f frames late: give each picture's own pose", self.lag)
        return bool(self.lag) and not was_late


def _motions(pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    steps = [inverse(before) @ after for before, after in pairs]
    return np.array([[*rotation_vector(step[:3, :3]), *step[:3, 3]] for step in steps])


def _misfit(reported: np.ndarray, seen: np.ndarray) -> float:
    """The usual error as a share of the motion. Of travel, only the direction counts."""
    lengths = [np.linalg.norm(rows[:, 3:], axis=1, keepdims=True) for rows in (seen, reported)]
    errors = np.hstack([reported[:, :3], reported[:, 3:] * lengths[0] / (lengths[1] + 1e-9)]) - seen
    return float(np.median(np.linalg.norm(errors, axis=1) / np.linalg.norm(seen, axis=1)))
