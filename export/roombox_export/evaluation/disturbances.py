"""What real cameras, links and hosts do to a recording, and the mistakes that users make in feeding it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from roombox.geometry.poses import inverse, pose_of
from roombox_export.evaluation.playback import Capture

Change = Callable[[Sequence[Capture]], Sequence[Capture]]

_BLURRED_FRAMES, _BUNCH = 5, 5
_PASSING_SECONDS, _PASSING_METRES = 1.5, 0.8
_STILL_SECONDS, _NOISY_COPIES = 20, 8
_POSE_LAG_SECONDS = 0.1
_OPENCV_FROM_OPENGL = np.diag([1.0, -1, -1, 1])
_OPENCV_FROM_BODY = pose_of(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), np.zeros(3))


@dataclass(frozen=True)
class Disturbance:
    change: Change = list
    needs: str | None = None
    """What the tracker must be given for it to matter."""
    roll_degrees: float = 0


def _exposed(capture: Capture, gain: float) -> Capture:
    return replace(capture, image=cv2.convertScaleAbs(capture.image, alpha=gain))


def _exposure_step(captures: Sequence[Capture]) -> list[Capture]:
    middle = len(captures) // 2
    return [*captures[:middle], *(_exposed(capture, 1.2) for capture in captures[middle:])]


def _flicker(captures: Sequence[Capture]) -> list[Capture]:
    return [_exposed(capture, (0.9, 1.1)[number % 2]) for number, capture in enumerate(captures)]


def _dark_end(captures: Sequence[Capture]) -> list[Capture]:
    return [*captures[:-1], _exposed(captures[-1], 0.01)]


def _blur(captures: Sequence[Capture]) -> list[Capture]:
    middle, streak = len(captures) // 2, captures[0].image.shape[1] // 32 * 2 + 1
    blurred = [replace(c, image=cv2.blur(c.image, (streak, 1))) for c in captures[middle : middle + _BLURRED_FRAMES]]
    return [*captures[:middle], *blurred, *captures[middle + _BLURRED_FRAMES :]]


def _passer_by(captures: Sequence[Capture]) -> list[Capture]:
    """A head and a body in patterned clothes, so that there are points on it to follow."""
    height, width = captures[0].image.shape[:2]
    clothes = cv2.resize(np.random.default_rng(0).integers(20, 160, (24, 32, 3), np.uint8), (width, height))
    start = captures[len(captures) // 2].timestamp

    def crossed(capture: Capture) -> Capture:
        progress = (capture.timestamp - start) / _PASSING_SECONDS
        if not 0 < progress < 1:
            return capture
        x, figure = round(width * (1.4 * progress - 0.2)), np.zeros((height, width), np.uint8)
        cv2.ellipse(figure, (x, height), (width // 5, 3 * height // 4), 0, 0, 360, 1, cv2.FILLED)
        cv2.circle(figure, (x, height // 6), height // 8, 1, cv2.FILLED)
        image, depth = np.where(figure[..., None], np.roll(clothes, x, axis=1), capture.image), capture.depth
        if depth is not None:
            covered = cv2.resize(figure, depth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            depth = np.where(covered, depth.dtype.type(_PASSING_METRES), depth)
        return replace(capture, image=image, depth=depth)

    return [crossed(capture) for capture in captures]


def _bunches(captures: Sequence[Capture]) -> list[Capture]:
    """Stamped on arrival, a millisecond apart, once the last of each bunch was taken."""
    bunches = (captures[first : first + _BUNCH] for first in range(0, len(captures), _BUNCH))
    return [replace(c, timestamp=bunch[-1].timestamp + n / 1000) for bunch in bunches for n, c in enumerate(bunch)]


def _standing_still(captures: Sequence[Capture]) -> list[Capture]:
    last, interval = captures[-1], captures[-1].timestamp - captures[-2].timestamp
    noise = np.random.default_rng(0).normal(0, 4, (_NOISY_COPIES, *last.image.shape))
    images = np.clip(last.image + noise, 0, 255).round().astype(np.uint8)
    steps = range(1, round(_STILL_SECONDS / interval) + 1)
    still = (replace(last, image=images[n % _NOISY_COPIES], timestamp=last.timestamp + n * interval) for n in steps)
    return [*captures, *still]


def _late_poses(captures: Sequence[Capture]) -> list[Capture]:
    from scipy.interpolate import make_interp_spline
    from scipy.spatial.transform import Rotation, Slerp

    times, poses = np.array([c.timestamp for c in captures]), np.array([c.host_pose for c in captures])
    earlier = np.maximum(times - _POSE_LAG_SECONDS, times[0])
    rotations = Slerp(times, Rotation.from_matrix(poses[:, :3, :3]))(earlier).as_matrix()
    places = make_interp_spline(times, poses[:, :3, 3], k=1)(earlier)
    return [replace(c, host_pose=pose_of(*pose)) for c, *pose in zip(captures, rotations, places, strict=True)]


def _loop_closure(captures: Sequence[Capture]) -> list[Capture]:
    middle, jump = len(captures) // 2, pose_of(np.eye(3), np.array([0.8, 0.6, 0]))
    return [*captures[:middle], *(replace(c, host_pose=jump @ c.host_pose) for c in captures[middle:])]


def _wrong_poses(mistake: Callable[[np.ndarray], np.ndarray]) -> Disturbance:
    def change(captures: Sequence[Capture]) -> list[Capture]:
        return [c if c.host_pose is None else replace(c, host_pose=mistake(c.host_pose)) for c in captures]

    return Disturbance(change, "poses")


def _wrong_depth(units_a_metre: float) -> Disturbance:
    def change(captures: Sequence[Capture]) -> list[Capture]:
        return [c if c.depth is None else replace(c, depth=c.depth * units_a_metre) for c in captures]

    return Disturbance(change, "depth")


DISTURBANCES = {
    "exposure-step": Disturbance(_exposure_step),
    "flicker": Disturbance(_flicker),
    "blur": Disturbance(_blur),
    "passer-by": Disturbance(_passer_by),
    "bunches": Disturbance(_bunches),
    "dark-end": Disturbance(_dark_end),
    "standing-still": Disturbance(_standing_still),
    **{f"roll-{degrees}": Disturbance(roll_degrees=degrees) for degrees in (35, 90, 180)},
    **{f"roll-{degrees}-gravity": Disturbance(needs="gravity", roll_degrees=degrees) for degrees in (35, 90, 180)},
    "late-poses": Disturbance(_late_poses, "poses"),
    "loop-closure": Disturbance(_loop_closure, "poses"),
    "centimetre-poses": _wrong_poses(lambda pose: pose_of(pose[:3, :3], 100 * pose[:3, 3])),
    "opengl-poses": _wrong_poses(lambda pose: pose @ _OPENCV_FROM_OPENGL),
    "body-poses": _wrong_poses(lambda pose: pose @ _OPENCV_FROM_BODY),
    "inverted-poses": _wrong_poses(inverse),
    "millimetre-depth": _wrong_depth(1000),
    "feet-depth": _wrong_depth(1 / 0.3048),
}
