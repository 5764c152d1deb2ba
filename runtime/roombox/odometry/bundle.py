"""Bundle adjustment of K views of N points, each of which is an inverse depth along a ray of one anchor view."""

from typing import NamedTuple

import numpy as np

from roombox.layout.motion import rotation_of

_FARTHEST = 0.02
_PRIOR_TAIL = 9.0
"""Squared sigmas beyond which a prior on a depth gives way."""


class Bundle(NamedTuple):
    """The first guess, which is also the mean of the priors. Places are (x, y) / z."""

    anchors: np.ndarray
    """N x 2: where the anchor view sees each point."""
    seen: np.ndarray
    """K x N x 2, NaN where a view does not see it."""
    noise: np.ndarray
    """The sigma of those places: K x 1, or K x N."""
    poses: np.ndarray
    """K x 4 x 4, view from anchor."""
    pose_sigmas: np.ndarray
    """K x 6: of the turn, then the translation."""
    inverse_depths: np.ndarray
    depth_sigmas: np.ndarray
    zoom_sigma: float = 1e-6
    """Of the log of the focal length."""


class Adjusted(NamedTuple):
    poses: np.ndarray
    inverse_depths: np.ndarray
    depth_sigmas: np.ndarray
    misses: np.ndarray
    """K x N reprojection errors, 0 where unseen."""
    triangulated: np.ndarray
    """The inverse depths by parallax alone, owing nothing to their priors."""
    triangulated_sigmas: np.ndarray
    zoom: float
    zoom_sigma: float


def adjust(bundle: Bundle, iterations: int) -> Adjusted:
    """Gauss-Newton with Cauchy weights. The depths are eliminated by the Schur complement."""
    views, count = bundle.seen.shape[:2]
    visible, seen = ~np.isnan(bundle.seen[..., 0]), np.nan_to_num(bundle.seen).transpose(0, 2, 1)
    rotations, translations = bundle.poses[:, :3, :3], bundle.poses[:, :3, 3:]
    depths, rays = bundle.inverse_depths, np.ones((3, count))
    prior = np.append(bundle.pose_sigmas, bundle.zoom_sigma) ** -2.0
    total, noise = np.zeros(len(prior)), bundle.noise**2
    own = np.arange(6 * views).reshape(views, 6)
    # [view, column, x or y, point]. The columns are the turn, the translation, the zoom, the depth and the residual.
    jacobian = np.zeros((views, 9, 2, count))
    for iteration in range(iterations):
        focal = np.exp(total[-1])
        rays[:2] = bundle.anchors.T / focal
        turned = rotations @ rays
        points = turned + translations * depths
        reach = 1 / np.maximum(points[:, 2:], 0.1)
        places = points[:, :2] * reach
        u, v, across = places[:, 0], places[:, 1], turned - rotations[:, :, 2:]
        jacobian[:, 0], jacobian[:, 1] = -places * v[:, None], places * u[:, None]
        jacobian[:, 0, 1] -= 1
        jacobian[:, 1, 0] += 1
        jacobian[:, 2, 0], jacobian[:, 2, 1] = -v, u
        jacobian[:, 3, 0] = jacobian[:, 4, 1] = depths * reach[:, 0]
        jacobian[:, 5] = -places * (depths * reach)
        jacobian[:, 6] = places - (across[:, :2] - places * across[:, 2:]) * reach
        by_depth = jacobian[:, 7] = (translations[:, :2] - places * translations[:, 2:]) * reach
        residual = jacobian[:, 8] = seen / focal - places
        leverage = (by_depth**2).sum(axis=1)
        misses = (residual**2).sum(axis=1)
        if not iteration:
            # What a better depth would explain is no sign of an outlier.
            misses -= (by_depth * residual).sum(axis=1) ** 2 / (leverage + noise / bundle.depth_sigmas**2)
        # Going by the best third sides with whatever moves as predicted, and against a passer-by.
        ratios = (misses / noise)[visible]
        typical = noise * (1 + np.partition(ratios, len(ratios) // 3)[len(ratios) // 3])
        weights = visible / (typical * (1 + misses / (4 * typical)) ** 2)
        weighted = jacobian * weights[:, None, None]
        moments = weighted.reshape(views, 9, -1) @ jacobian.reshape(views, 9, -1).transpose(0, 2, 1)
        coupled = (weighted * by_depth[:, None]).sum(axis=2)
        information, pull = coupled[:, 7:].sum(axis=0)
        gap = bundle.inverse_depths - depths
        held = 1 / (bundle.depth_sigmas**2 + gap**2 / _PRIOR_TAIL)
        normal = np.diag(prior)
        normal[own[:, :, None], own[:, None]] += moments[:, :6, :6]
        normal[-1, :-1] = normal[:-1, -1] = moments[:, 6, :6].ravel()
        normal[-1, -1] += moments[:, 6, 6].sum()
        gradient = np.append(moments[:, :6, 8], moments[:, 6, 8].sum()) - prior * total
        cross = np.vstack([coupled[:, :6].reshape(-1, count), coupled[:, 6].sum(axis=0)])
        scaled = cross / (information + held)
        covariance = np.linalg.inv(normal - scaled @ cross.T)
        step = covariance @ (gradient - scaled @ (pull + held * gap))
        pull -= step @ cross
        change = (pull + held * gap) / (information + held)
        triangulated = depths + pull / (information + 1e-9)
        depths, total = np.maximum(depths + change, _FARTHEST), total + step
        turns = rotation_of(step[own[:, :3]])
        rotations, translations = turns @ rotations, turns @ translations + step[own[:, 3:], None]
    steps = np.column_stack([step[own], np.full(views, step[-1])])
    residual = residual - (jacobian[:, :7] * steps[:, :, None, None]).sum(axis=1) - by_depth * change
    poses = bundle.poses.copy()
    poses[:, :3, :3], poses[:, :3, 3:] = rotations, translations
    sigmas = (information + held) ** -0.5, (information + 1e-9) ** -0.5
    misses = np.sqrt((residual**2).sum(axis=1)) * visible
    return Adjusted(poses, depths, sigmas[0], misses, triangulated, sigmas[1], total[-1], covariance[-1, -1] ** 0.5)
