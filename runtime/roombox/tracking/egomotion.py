"""How the camera moved between two frames, from points whose depth is taken to be the box's."""

from dataclasses import dataclass

import numpy as np

from roombox.layout.box import Boxes
from roombox.solver.motion import rotation_of
from roombox.tracking.flow import FEWEST_POINTS, Flow
from roombox.tracking.sight import Sight

_POINT_NOISE = 0.02
"""In map pixels."""
_STILL = 0.03
_USUAL_STEP = 0.02
"""Of the scene's depth, for each frame. A step looks much like a turn, and this leans toward the turn."""
_BLIND_STILL, _BLIND_CUT = 1.2, 20.0
"""Grey levels of change that mean a still camera, and a cut, where there are no points to follow."""


@dataclass(frozen=True, eq=False)
class Motion:
    turn: np.ndarray
    """A rotation vector in the earlier camera's axes."""
    step: np.ndarray
    """In those axes and the box's unit."""
    shift: float
    """How far it moves the picture, in map pixels."""
    error: float
    """How far off it may leave the picture, in map pixels."""
    zoom: tuple[float, float] | None = None
    """The log of the true focal length over the box's, and its variance."""


STILL = Motion(np.zeros(3), np.zeros(3), 0.0, 0.0)


def measure_motion(flow: Flow, sight: Sight, box: Boxes, turn: np.ndarray, turn_known: bool) -> Motion | None:
    """The motion since the flow's reference, which then moves on; None if this frame does not follow from it.

    `turn` is the host's, or else the one expected. A still camera keeps the reference, so that creep adds up.
    """
    focal, centre = box.intrinsics[0, :2], box.intrinsics[0, 2:]
    before = flow.ready().points
    if len(before) >= FEWEST_POINTS:
        rays = np.column_stack([(before - centre) / focal, np.ones(len(before))]) @ rotation_of(turn[None])[0]
        expected = rays[:, :2] / np.maximum(rays[:, 2:], 0.05) * focal + centre
        for attempt in range(2):
            guess = before + flow.overall_shift(sight) if attempt else expected
            after, found = flow.match(sight, guess)
            needed = max(FEWEST_POINTS - 2, 0.3 * flow.inside(guess).sum())
            if found.sum() >= needed:
                motion, agreeing = _fit(box, before[found], after[found], guess[found], turn if turn_known else None)
                if agreeing.sum() >= needed:
                    if motion.shift < _STILL:
                        return STILL
                    found[found] = agreeing
                    flow.advance(sight, after, found)
                    return motion
    difference = flow.difference(sight)
    if difference < _BLIND_STILL and not (turn_known and turn.any()):
        return STILL
    if not turn_known and (len(before) >= 3 * FEWEST_POINTS or difference > _BLIND_CUT):
        return None
    flow.advance(sight, before, np.zeros(len(before), dtype=bool))
    shift = float(np.linalg.norm(turn) * focal[0])
    return Motion(turn, np.zeros(3), max(shift, 0.5), 0.5 + 0.2 * shift)


def _fit(
    box: Boxes, before: np.ndarray, after: np.ndarray, guess: np.ndarray, turn: np.ndarray | None
) -> tuple[Motion, np.ndarray]:
    """Robust least squares. The flow is linear in the motion, to third order when taken at each point's midway."""
    focal, centre = box.intrinsics[0, :2], box.intrinsics[0, 2:]
    planes = box.planes()[0]
    nearness = np.maximum((before @ planes[:, :2].T + planes[:, 2]).max(axis=1), 1e-6)
    u, v = (((before + after) / 2 - centre) / focal).T
    zero, uv = np.zeros(len(u)), u * v
    rates = np.array(
        [[uv, -1 - u * u, v, -nearness, zero, u * nearness], [1 + v * v, -uv, -u, zero, -nearness, v * nearness]]
    )
    rates = (rates * focal[:, None, None]).transpose(2, 0, 1).reshape(-1, 6)
    flow = (after - before).ravel()
    stiffness = np.array([1e-6] * 3 + [(nearness.mean() / _USUAL_STEP) ** 2] * 3)
    wanted = np.zeros(6)
    if turn is not None:
        stiffness[:3], wanted[:3] = 1e8, 1e8 * turn
    prior = np.diag(stiffness)
    # Starting from the guess sides with whatever moves as the room did, and against a passer-by.
    misses = ((after - guess) ** 2).sum(axis=1)
    for _ in range(4):
        typical = np.partition(misses, len(misses) // 3)[len(misses) // 3] + _POINT_NOISE**2
        weights = (1 / (typical * (1 + misses / (4 * typical)) ** 2)).repeat(2)
        weighted = rates.T * weights
        normal = weighted @ rates + prior
        solution = np.linalg.solve(normal, weighted @ flow + wanted)
        predicted = rates @ solution
        residual = flow - predicted
        misses = residual[::2] ** 2 + residual[1::2] ** 2
    shift = float(np.sqrt(2 * weights @ predicted**2 / weights.sum()))
    # A turn moves the middle of the picture by f, and its sides by x^2 / f more: that tells f.
    x, y = solution[:2]
    bend = y * u - x * v
    by_zoom = (np.array([bend * u - y, bend * v + x]).T * focal).ravel()
    by_zoom -= rates @ np.linalg.solve(normal, weighted @ by_zoom)
    information = float(weights @ by_zoom**2) + 1e-9
    zoom = float(weights * by_zoom @ residual) / information, 1 / information
    agreeing = misses < (0.25 + 0.05 * min(shift, 8)) ** 2
    return Motion(solution[:3], solution[3:], shift, float(np.sqrt(typical)), zoom), agreeing
