"""Visual odometry: each frame is fitted to the latest keyframe, and each keyframe adjusted with those before it."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.geometry.box import ray_from_pixel
from roombox.geometry.poses import inverse, pose_of, rigid, rotation_between, rotation_vector
from roombox.odometry import features
from roombox.odometry.bundle import Adjusted, Bundle, adjust
from roombox.odometry.features import Picture
from roombox.odometry.host import Trust
from roombox.odometry.tracks import Tracks
from roombox.settings import Settings

Scene = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""The inverse depths expected at N places, and their sigmas as shares of them; NaN on what may move."""

_ALIKE = 0.62
"""The correlation at which two pictures with no points in common still show the same thing."""
_BASELINE = 0.06
"""A point is triangulated once parallax would give a typical one's depth to this share."""
_OLDEST = 30
"""Keyframes."""
_PLENTY = 0.5
"""Of the points that should be in view."""
_SURE = 0.1
"""An expected depth with a smaller sigma keeps pulling on its point, which holds the scale."""
_CARRIED = 0.12
"""The least sigma of a depth from the last adjustment, whose views are counted again."""


class Source(Enum):
    """What gave a frame's pose."""

    HOST = auto()
    POINTS = auto()
    FEW_POINTS = auto()
    PICTURE = auto()


class Triangulated(NamedTuple):
    places: np.ndarray
    points: np.ndarray
    """N x 3, in the camera's axes."""
    sigmas: np.ndarray
    """As shares of their distances."""


class _Fit(NamedTuple):
    pose: np.ndarray
    places: np.ndarray
    """NaN for points that were lost, or do not move with the rest."""
    found: int
    expected: int


class Odometry:
    """Poses are odometry from camera, in a frame of its own that drifts but never jumps."""

    def __init__(self, picture: Picture, intrinsics: np.ndarray, zoom_sigma: float, settings: Settings) -> None:
        self.pose, self.intrinsics, self.zoom_sigma = np.eye(4), intrinsics, zoom_sigma
        self.source = Source.POINTS
        self.seen_pose: np.ndarray | None = None
        """The last frame's pose by its points, where there were plenty, even if the host's was taken."""
        self.shift = 0.0
        """Map pixels of motion since the latest keyframe."""
        self.likeness = 1.0
        """The correlation of the last two pictures that had to be compared as wholes."""
        self.keyframes, self._ages = [self.pose], np.ones(1)
        self.tracks = Tracks.new(np.empty((0, 2)), 1, np.empty(0), np.empty(0))
        self._settings, self.picture, self._picture_pose = settings, picture, self.pose
        self._velocity = np.eye(4)
        """The last step. Clocks are often wrong, so it is for a frame and not for a second."""
        self._missed, self._points_at_keyframe = 0, 0

    @property
    def wants_keyframe(self) -> bool:
        thinned = len(self.tracks) < 0.6 * self._points_at_keyframe or len(self.tracks) < self._settings.fewest_points
        return self.shift >= self._settings.keyframe_shift or (thinned and self.shift > 0.5)

    @property
    def typical_inverse_depth(self) -> float:
        return float(self.tracks.inverse_depths.mean()) if len(self.tracks) else 0.4

    def track(self, picture: Picture | None, host: np.ndarray | None = None, trust: Trust = Trust.PROVEN) -> bool:
        """Move on to the next frame, which may be blank. False, with its pose unchanged, if that does not follow.

        `host` is the host's word on the pose.
        """
        predicted = self.pose @ np.linalg.matrix_power(self._velocity, self._missed + 1)
        fit = self._search(picture, host, predicted, trust is not Trust.UNPROVEN) if picture else None
        self.seen_pose = fit.pose if fit and self._plenty(fit) else None
        if host is not None and (fit is None or trust is not Trust.LATE) and not self._refuted(host, predicted, trust):
            pose, self.source = host, Source.HOST
        elif fit:
            pose, self.source = fit.pose, Source.POINTS if self._plenty(fit) else Source.FEW_POINTS
        elif picture and (shifted := self._shifted(picture, predicted, _ALIKE)) is not None:
            pose, self.source = shifted, Source.PICTURE
        else:
            self._missed = min(self._missed + 1, 30)
            return False
        step = inverse(self.pose) @ pose
        if self.source is not Source.HOST and self._shift_of(step) < self._settings.still_shift:
            # The reference stays too, so that creep adds up.
            self._velocity, self._missed = np.eye(4), 0
            return True
        self._velocity = self._velocity if self._missed else step
        self.pose, self._missed = rigid(pose), 0
        self.shift = self._shift_of(inverse(self.keyframes[-1]) @ pose)
        if picture:
            self.picture, self._picture_pose = picture, self.pose
            if fit:
                self.tracks.places, self.tracks.proven = fit.places, np.ones(len(self.tracks), bool)
            self.tracks = self.tracks[~np.isnan(self.tracks.places[:, 0]) & bool(fit)]
        return True

    def _shift_of(self, step: np.ndarray) -> float:
        turn, travel = np.linalg.norm(rotation_vector(step[:3, :3])), np.linalg.norm(step[:3, 3])
        return float(self.intrinsics[0] * np.hypot(turn, travel * self.typical_inverse_depth))

    def _refuted(self, host: np.ndarray, predicted: np.ndarray, trust: Trust) -> bool:
        """Whether the host's pose has jumped; or, while it is unproven, has moved another way than the picture."""
        if self.seen_pose is None:
            return False
        moved, miss = (self._shift_of(inverse(pose) @ self.seen_pose) for pose in (self.pose, host))
        if (
            trust is Trust.UNPROVEN
            and 0.15 + 0.6 * moved < miss
            and self._shift_of(inverse(self.pose) @ host) > moved / 2
        ):
            return True
        return min(miss, self._shift_of(inverse(predicted) @ host)) > 3 + 0.5 * moved

    def _search(self, picture: Picture, host: np.ndarray | None, predicted: np.ndarray, believed: bool) -> _Fit | None:
        """Try ever dearer guesses, until one finds most of the points that it expects in view."""
        if len(self.tracks) < self._settings.fewest_points:
            return None
        fits, tried = list[_Fit](), list[np.ndarray]()
        first = [predicted] if host is None else [host, predicted] if believed else [predicted, host]
        for guess in self._guesses(picture, first):
            if any(self._shift_of(inverse(guess) @ other) < 1 for other in tried):
                continue
            tried.append(guess)
            if (fit := self._fit(picture, guess, steady=believed and guess is host)) is None:
                continue
            rough = self._shift_of(inverse(guess) @ fit.pose) > 1
            if rough and guess is not host and 0.1 < fit.found / fit.expected < _PLENTY:
                # A rough guess finds some points, and those give a better one.
                fit = max(fit, self._fit(picture, fit.pose, False) or fit, key=lambda each: each.found)
            share = 0.3 if believed and guess is host else _PLENTY
            if not fits and self._plenty(fit) and fit.found > share * max(fit.expected, len(self.tracks) / 2):
                return fit
            if fit.found >= max(self._settings.fewest_points, 0.18 * fit.expected):
                fits.append(fit)
                if fit.found > max(4 * self._settings.fewest_points, _PLENTY * fit.expected):
                    break
        # A few points can be matched between any two pictures, and along any stripes. The whole must agree too.
        likeness = [features.correlation(self.picture, picture, self._warp(fit.pose)) for fit in fits]
        sound = [
            (fit.found * like**2, fit)
            for fit, like in zip(fits, likeness, strict=True)
            if like > 0.4 - 0.3 * self._plenty(fit)
        ]
        return max(sound, key=lambda each: each[0])[1] if sound else None

    def _plenty(self, fit: _Fit) -> bool:
        return fit.found >= max(2 * self._settings.fewest_points, 0.7 * _PLENTY * fit.expected)

    def _guesses(self, picture: Picture, first: list[np.ndarray]) -> Iterator[np.ndarray]:
        yield from first
        if (shifted := self._shifted(picture, first[-1], 0.3)) is not None:
            yield shifted
        if matches := features.match(self.picture.descriptors, picture.descriptors):
            points = self.points_at(self.picture.descriptors[0][matches[0]])
            yield self._picture_pose @ self.motion_from(points, matches[1])[0]

    def _shifted(self, picture: Picture, predicted: np.ndarray, least_correlation: float) -> np.ndarray | None:
        """The pose if the picture moved as a whole, while the camera kept its pace."""
        shift, self.likeness = features.overall_shift(self.picture, picture)
        if self.likeness < least_correlation:
            return None
        step = 0.7 * (inverse(self._picture_pose) @ predicted)[:3, 3]
        places = np.multiply([(0.3, 0.5), (0.7, 0.5), (0.5, 0.3), (0.5, 0.7)], MAP_SIZE)
        before = self._rays(places - shift / 2) - self.typical_inverse_depth * step
        return self._picture_pose @ pose_of(rotation_between(self._rays(places + shift / 2), before), step)

    def points_at(self, places: np.ndarray) -> np.ndarray:
        """N x (x / z, y / z, 1 / z) for places in the last picture, each as deep as the nearest track."""
        nearest = np.abs(self.tracks.places @ (1, 1j) - (places @ (1, 1j))[:, None]).argmin(axis=1)
        return np.column_stack([self._rays(places)[:, :2], self._carry(self._picture_pose)[1][nearest]])

    def motion_from(self, points: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, int]:
        """The pose, among such points, of a view that sees them at these places; and how many of them agree."""
        before, after, depths = np.column_stack([points[:, :2], np.ones(len(points))]), self._rays(places), points[:, 2]
        start, noise = pose_of(rotation_between(before, after), np.zeros(3)), self._noise(3)
        sigmas = np.array([[0.3] * 6])
        found = adjust(Bundle(before[:, :2], after[None, :, :2], noise, start[None], sigmas, depths, 0.2 * depths), 6)
        return inverse(found.poses[0]), int((found.misses[0] < 3 * noise).sum())

    def _rays(self, places: np.ndarray) -> np.ndarray:
        rays = np.ones((*places.shape[:-1], 3))
        rays[..., :2] = (places - self.intrinsics[2:]) / self.intrinsics[:2]
        return rays

    def _noise(self, factors: np.ndarray | float) -> np.ndarray:
        return np.atleast_2d(factors) * self._settings.point_sigma / self.intrinsics[0]

    def _carry(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tracks' places and inverse depths, as seen from a pose."""
        motion, tracks = inverse(pose) @ self.keyframes[-1], self.tracks
        points = self._rays(tracks.history[:, -1]) @ motion[:3, :3].T + tracks.inverse_depths[:, None] * motion[:3, 3]
        z = np.maximum(points[:, 2:], 0.1)
        return points[:, :2] / z * self.intrinsics[:2] + self.intrinsics[2:], tracks.inverse_depths / z[:, 0]

    def _warp(self, pose: np.ndarray) -> np.ndarray:
        """The homography from the last picture to one from this pose."""
        motion = inverse(pose) @ self._picture_pose
        unproject = ray_from_pixel(self.intrinsics)
        rays = motion[:3, :3] + np.outer(motion[:3, 3], (0, 0, self.typical_inverse_depth))
        return np.linalg.solve(unproject, rays @ unproject)

    def _fit(self, picture: Picture, guess: np.ndarray, steady: bool) -> _Fit | None:
        expected = self.tracks.places + self._carry(guess)[0] - self._carry(self._picture_pose)[0]
        far = self._shift_of(inverse(guess) @ self._picture_pose) > self._settings.keyframe_shift
        places = features.follow(
            self.picture, picture, self.tracks.places, expected, self._warp(guess) if far else None
        )
        found = np.flatnonzero(~np.isnan(places[:, 0]))
        if len(found) < self._settings.fewest_points:
            return None
        tracks, step = self.tracks, inverse(self.pose) @ guess
        # A step looks much like a turn. Where the points cannot tell them apart, the camera keeps its pace.
        travel, shift = np.linalg.norm(step[:3, 3]), self._shift_of(step)
        pace = 0.003 + 0.1 * travel if steady else 0.005 + 0.3 * travel + 0.004 * shift
        depths = tracks.inverse_depths[found]
        # New points may be on a passer-by, so they have little say until they have moved with the old ones.
        proven = tracks.proven[found]
        doubted = ~proven & (proven.sum() >= self._settings.fewest_points) & (not far)
        bundle = Bundle(
            self._rays(tracks.history[found, -1])[:, :2],
            self._rays(places[None, found])[..., :2],
            self._noise(np.where(doubted, 8, 1)),
            (inverse(guess) @ self.keyframes[-1])[None],
            np.array([[0.1] * 3 + [pace] * 3]),
            depths,
            np.maximum(tracks.sigmas[found], 0.03 * depths),
        )
        adjusted = adjust(bundle, 3 if far or doubted.any() or len(found) < 0.8 * len(tracks) else 2)
        tolerance = self._noise(4 + 0.3 * min(self.shift + shift, 15) + 10 * self.zoom_sigma)
        wrong = adjusted.misses[0] > tolerance[0]
        places[found[wrong]] = np.nan
        pose = self.keyframes[-1] @ inverse(adjusted.poses[0])
        return _Fit(pose, places, int((~wrong).sum()), int(features.inside(expected).sum()))

    def add_keyframe(self) -> Triangulated:
        """Make the last frame a keyframe."""
        tracks, hosted = self.tracks, self.source is Source.HOST
        tracks.rescale(self._carry(self.pose)[1] / tracks.inverse_depths)
        result = Triangulated(np.empty((0, 2)), np.empty((0, 3)), np.empty(0))
        if len(tracks) >= self._settings.fewest_points:
            adjusted = self._adjust_window(hosted)
            if not hosted:
                self.pose = self._picture_pose = rigid(self.keyframes[-1] @ adjusted.poses[-1])
                self.keyframes = [rigid(self.pose @ inverse(pose)) for pose in adjusted.poses]
            self._zoom(adjusted)
            tracks.inverse_depths, tracks.sigmas = adjusted.inverse_depths, adjusted.depth_sigmas
            misses = adjusted.misses / self._window_noise()
            sigmas = adjusted.triangulated_sigmas / np.maximum(adjusted.triangulated, 1e-6)
            # Choosing by each point's own estimate would favour those that came out too near.
            enough = adjusted.triangulated_sigmas < _BASELINE * self.typical_inverse_depth
            sound = (misses.max(axis=0) < 3) & enough & (sigmas < 3 * _BASELINE) & (adjusted.triangulated > 0.06)
            points = self._rays(tracks.places[sound]) / adjusted.triangulated[sound, None]
            result = Triangulated(tracks.places[sound], points, sigmas[sound])
            tracks = tracks[misses[-1] < 5]
        tracks.history = np.concatenate([tracks.history, tracks.places[:, None]], axis=1)
        self.tracks, self.keyframes, self.shift = tracks, [*self.keyframes, self.pose], 0.0
        self._ages = np.append(self._ages, 0) + 1
        self._thin_window()
        return result

    def _thin_window(self) -> None:
        """Old keyframes give the long baselines, so they stay while they see points, and those between go."""
        ages, history = self._ages, self.tracks.history
        if len(ages) > self._settings.window:
            useful = np.isfinite(history[:, 0, 0]).sum() >= 1.5 * self._settings.fewest_points and ages[0] < _OLDEST
            gone = 1 + int((ages[:-2] / ages[2:]).argmin()) if useful else 0
            self._ages, self.tracks.history = np.delete(ages, gone), np.delete(history, gone, axis=1)
            del self.keyframes[gone]

    def _window_noise(self) -> np.ndarray:
        """A tracked point creeps, so older views count for less."""
        return self._noise(np.sqrt(self._ages)[:, None])

    def _adjust_window(self, hosted: bool) -> Adjusted:
        tracks, poses = self.tracks, np.array([inverse(pose) for pose in self.keyframes]) @ self.pose
        travel = np.linalg.norm(poses[:, :3, 3], axis=1, keepdims=True)
        turn, step = (0.001, 0.001 + 0.005 * travel) if hosted else (0.03, 0.004 + 0.3 * travel)
        weights = np.maximum(tracks.sigmas, _CARRIED * tracks.inverse_depths) ** -2, tracks.expected[:, 1] ** -2
        # Travel changes the picture as a zoom does, so only a camera that mostly turns may change its focal length.
        angle = np.linalg.norm(rotation_vector(poses[0, :3, :3]))
        turning = angle / (angle + travel[0, 0] * self.typical_inverse_depth + 1e-6)
        bundle = Bundle(
            self._rays(tracks.places)[:, :2],
            self._rays(tracks.history.swapaxes(0, 1))[..., :2],
            self._window_noise(),
            poses,
            np.hstack([np.full((len(poses), 3), turn), step.repeat(3, axis=1)]),
            (weights[0] * tracks.inverse_depths + weights[1] * tracks.expected[:, 0]) / sum(weights),
            (weights[0] + weights[1]) ** -0.5,
            max(self.zoom_sigma / 4 * turning**2, 1e-6),
        )
        return adjust(bundle, 3)

    def _zoom(self, adjusted: Adjusted) -> None:
        """A turn moves the middle of the picture by f, and its sides by x^2 / f more: that tells f."""
        if self.zoom_sigma:
            turned = np.linalg.norm(rotation_vector(adjusted.poses[-1, :3, :3])) > 0.04
            self.intrinsics = self.intrinsics * np.exp(np.clip(adjusted.zoom, -0.05, 0.05) * np.array([1, 1, 0, 0]))
            self.zoom_sigma = max(
                self.zoom_sigma * (0.85 if adjusted.zoom_sigma < 0.2 * self.zoom_sigma and turned else 1), 0.01
            )

    def replenish(self, scene: Scene) -> None:
        """After a keyframe: find new points, and take note of the depths at which the map expects them all."""
        kept = len(self.tracks)
        fresh = features.detect(self.picture, self.tracks.places, self._settings.point_grid)
        depths, sigmas = scene(np.concatenate([self.tracks.places, fresh]))
        tracks = self.tracks + Tracks.new(fresh, len(self.keyframes), depths[kept:], (sigmas * depths)[kept:])
        # A table may pass for floor, until parallax shows how near it is.
        belied = np.abs(tracks.inverse_depths - depths) > 0.2 * depths + 2 * tracks.sigmas
        tracks.expected = np.column_stack([depths, np.where((sigmas < _SURE) & ~belied, sigmas * depths, np.inf)])
        self.tracks = tracks[~np.isnan(sigmas)]
        self._points_at_keyframe = len(self.tracks)

    def rescale(self, factor: float) -> None:
        """Multiply all lengths."""
        poses = self.pose, self._picture_pose, self._velocity, *self.keyframes
        scaled = [pose_of(pose[:3, :3], factor * pose[:3, 3]) for pose in poses]
        self.pose, self._picture_pose, self._velocity, *self.keyframes = scaled
        self.tracks.rescale(1 / factor)
