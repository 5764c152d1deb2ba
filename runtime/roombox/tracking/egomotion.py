"""How the camera moved between two frames, and how near that shows the followed points to be."""

from dataclasses import dataclass, replace

import numpy as np

from roombox.layout.box import FLOOR, Boxes
from roombox.solver.motion import rotation_of
from roombox.tracking.depths import Depths
from roombox.tracking.flow import FEWEST_POINTS, Flow
from roombox.tracking.sight import Sight

_POINT_NOISE = 0.02
"""In map pixels."""
_ROUNDS = 4
_STILL = 0.03
_BLIND_STILL, _BLIND_CUT = 1.2, 20.0
"""Grey levels of change that mean a still camera, and a cut, where there are no points to follow."""


@dataclass(frozen=True, eq=False)
class Motion:
    turn: np.ndarray
    """A rotation vector in the earlier camera's axes."""
    step: np.ndarray
    """In those axes and the box's unit."""
    covariance: np.ndarray
    """6 x 6, of the turn and the step."""
    shift: float = 0.0
    """How far it moves the picture, in map pixels."""
    zoom: tuple[float, float] | None = None
    """The log of the true focal length over the box's, and its variance."""


STILL = Motion(np.zeros(3), np.zeros(3), np.zeros((6, 6)))


def measure_motion(flow: Flow, sight: Sight, box: Boxes, expected: Motion, hosted: bool) -> Motion | None:
    """The motion since the flow's reference, which then moves on; None if this frame does not follow from it.

    The `expected` motion is the host's where `hosted`. A still camera keeps the reference, so that creep adds up.
    """
    focal, centre = box.intrinsics[0, :2], box.intrinsics[0, 2:]
    before = flow.ready().points
    behind = before @ (planes := box.planes()[0])[:, :2].T + planes[:, 2]
    box_nearness = np.maximum(behind.max(axis=1), 0.02)
    flow.depths.extend(box_nearness)
    if len(before) >= FEWEST_POINTS:
        rays = np.column_stack([(before - centre) / focal, np.ones(len(before))])
        rays = (rays - flow.depths.nearness[:, None] * expected.step) @ rotation_of(expected.turn[None])[0]
        carried = rays[:, :2] / np.maximum(rays[:, 2:], 0.05) * focal + centre
        for attempt in range(2):
            guess = before + flow.overall_shift(sight) if attempt else carried
            after, found = flow.match(sight, guess)
            needed = max(FEWEST_POINTS - 2, 0.3 * flow.inside(guess).sum())
            if found.sum() >= needed:
                depths = flow.depths.of(found)
                motion, agreeing = _fit(box, before[found], after[found], guess[found], depths, expected)
                if agreeing.sum() >= needed:
                    if motion.shift < _STILL:
                        return STILL
                    found[found] = agreeing
                    flow.advance(sight, after, found, depths.of(agreeing))
                    parallax = np.linalg.norm(motion.step) * box_nearness.mean() * focal[0]
                    flow.depths.tie_to(box_nearness[found], behind[found].argmax(axis=1) == FLOOR, parallax)
                    return motion
    difference = flow.difference(sight)
    if difference < _BLIND_STILL and not (hosted and expected.turn.any()):
        return STILL
    if not hosted and (len(before) >= 3 * FEWEST_POINTS or difference > _BLIND_CUT):
        return None
    flow.advance(sight, before, np.zeros(len(before), dtype=bool), Depths())
    return replace(expected, shift=max(float(np.linalg.norm(expected.turn) * focal[0]), 0.5))


def _fit(
    box: Boxes, before: np.ndarray, after: np.ndarray, guess: np.ndarray, depths: Depths, expected: Motion
) -> tuple[Motion, np.ndarray]:
    """Robust least squares over the motion and `depths`, which move on to the later frame. Also, which points agree.

    The flow is linear in the motion, to third order when taken at each point's midway. Vectors in the picture are
    complex numbers here.
    """
    focal, centre = box.intrinsics[0, :2], box.intrinsics[0, 2:]
    u, v = (((before + after) / 2 - centre) / focal).T
    (fx, fy), uv, one = focal * (1, 1j), u * v, np.ones(len(u))
    by_turn = np.array([uv * fx + (1 + v * v) * fy, (-1 - u * u) * fx - uv * fy, v * fx - u * fy]).T
    by_step = np.array([-fx * one, -fy * one, u * fx + v * fy]).T
    flow = (after - before) @ (1, 1j)
    solution, prior = np.concatenate([expected.turn, expected.step]), np.linalg.inv(expected.covariance)
    wanted = prior @ solution
    rates = np.hstack([by_turn, by_step * depths.nearness[:, None]])
    # Starting from the guess sides with whatever moves as the room did, and against a passer-by.
    misses = ((after - guess) ** 2).sum(axis=1)
    for remaining in reversed(range(_ROUNDS)):
        typical = np.partition(misses, len(misses) // 3)[len(misses) // 3] + _POINT_NOISE**2
        noise = typical * (1 + misses / (4 * typical)) ** 2
        # A wrong depth moves a point only along its parallax, so each point's axes are turned to that.
        parallax = by_step @ solution[3:] + 1e-12
        reach = np.abs(parallax)
        turned = np.column_stack([rates, flow]) * (parallax.conj() / reach)[:, None]
        along, across = turned.real, turned.imag
        spread = depths.covariance * reach
        if remaining:
            # Rounds that only find the outliers may ignore how the depths' errors go together.
            weighted = along / (spread.diagonal() * reach + noise)[:, None]
        else:
            inverse = np.linalg.inv(spread * reach[:, None] + np.diag(noise))
            weighted = inverse @ along
        moments = along.T @ weighted + across.T / noise @ across
        normal = moments[:6, :6] + prior
        solution = np.linalg.solve(normal, moments[:6, 6] + wanted)
        pull = weighted[:, 6] - weighted[:, :6] @ solution
        residual = noise * pull + 1j * (across[:, 6] - across[:, :6] @ solution)
        misses = np.abs(residual) ** 2
    weights = 1 / noise
    shift = float(np.sqrt(weights @ np.abs(rates @ solution) ** 2 / weights.sum()))
    covariance, leak = np.linalg.inv(normal), spread @ weighted[:, :6]
    depths.nearness = np.maximum(depths.nearness + spread @ pull, 0.3 * depths.nearness)
    depths.covariance = depths.covariance - spread @ inverse @ spread.T + leak @ covariance @ leak.T
    depths.covariance = (depths.covariance + depths.covariance.T) / 2
    depths.scale(1 / np.maximum(1 + u * solution[1] - v * solution[0] - depths.nearness * solution[5], 0.5))
    # A turn moves the middle of the picture by f, and its sides by x^2 / f more: that tells f.
    x, y = solution[:2]
    bend = y * u - x * v
    by_zoom = (bend * u - y) * fx + (bend * v + x) * fy
    weighted_rates = rates.conj().T * weights
    by_zoom -= rates @ np.linalg.solve((weighted_rates @ rates).real + prior, (weighted_rates @ by_zoom).real)
    information = float(weights @ np.abs(by_zoom) ** 2) + 1e-9
    zoom = float(((weights * by_zoom.conj()) @ (flow - rates @ solution)).real) / information, 1 / information
    agreeing = misses < (0.25 + 0.05 * min(shift, 8)) ** 2
    return Motion(solution[:3], solution[3:], covariance, shift, zoom), agreeing
