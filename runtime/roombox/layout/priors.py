"""What is believed of the camera before the edges speak. It settles whatever few edges leave open."""

from dataclasses import dataclass

import numpy as np

from roombox.geometry.box import Boxes, resize_intrinsics, room_from_camera
from roombox.layout.evidence import Evidence
from roombox.layout.motion import CROSS, FREEDOMS, LENS, TURN, NormalEquations

USUAL_FOCAL = 0.8
"""In units of the picture's longer side: a 64 degree lens."""
FOCAL_SPREAD = 0.25
STATED_FOCAL_SPREAD = 0.08
"""Of a focal length from EXIF, which is rounded to a millimetre, ignores focus and may outlive a crop."""
CENTRE_SPREAD = 0.06
"""In focal lengths. Photos are often cropped, or shifted to keep their walls upright."""
ROLL_SPREAD = 0.035
PITCH_SPREAD = 0.25
YAW_SPREAD = 0.04
GRAVITY_SPREAD = 0.005
_KNOWN = 1e-5


@dataclass(frozen=True)
class Lens:
    intrinsics: np.ndarray
    """(fx, fy, cx, cy) in map pixels."""
    known: bool
    stated: bool = False
    """Not known, but the focal length is the photo's own word and not just the usual one."""

    @staticmethod
    def of(
        size: tuple[int, int],
        map_size: tuple[int, int],
        intrinsics: np.ndarray | None = None,
        focal: float | None = None,
    ) -> "Lens":
        """The lens behind a picture of this size, whose intrinsics may be known, or else its focal length stated."""
        known = intrinsics is not None
        stated = not known and focal is not None
        if intrinsics is None:
            focal = focal or USUAL_FOCAL * max(size)
            intrinsics = np.array([focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2])
        return Lens(resize_intrinsics(intrinsics, size, map_size), known, stated)

    def same_as(self, other: "Lens") -> bool:
        return self.known == other.known and np.abs(self.intrinsics - other.intrinsics).max() <= 0.5


def prior_equations(
    boxes: Boxes, lens: Lens, evidence: Evidence, true_up: np.ndarray | None, roll: float = 0.0
) -> NormalEquations:
    """Pull toward a level camera with this roll (or `true_up`), the expected lens, and the walls' facing."""
    count = len(boxes)
    up, forward = boxes.rotation[:, 2], boxes.rotation[:, :2, 2]
    gap, rate = np.empty((count, 7)), np.zeros((count, 7, FREEDOMS))
    # Roll and pitch are the x and z of "up" in camera axes, which a turn moves by up x turn.
    unroll = room_from_camera(0, 0, 0).T @ room_from_camera(0, 0, roll)
    gap[:, :3] = ((0, -1, 0) if true_up is None else unroll @ true_up) - up @ unroll.T
    rate[:, :3, TURN] = unroll @ (up @ CROSS.reshape(3, 9)).reshape(count, 3, 3)
    gap[:, 3] = np.angle(evidence.heading * (forward @ (1, -1j)) ** 4) / 4
    rate[:, 3, TURN] = up
    gap[:, 4] = np.log(lens.intrinsics[0] / boxes.intrinsics[:, 0])
    gap[:, 5:] = (lens.intrinsics[2:] - boxes.intrinsics[:, 2:]) / boxes.intrinsics[:, :2]
    rate[:, 4:, LENS] = np.eye(3)
    tilt_spread = [ROLL_SPREAD, np.inf, PITCH_SPREAD] if true_up is None else [GRAVITY_SPREAD] * 3
    focal_spread = STATED_FOCAL_SPREAD if lens.stated else FOCAL_SPREAD
    lens_spread = [_KNOWN] * 3 if lens.known else [focal_spread, CENTRE_SPREAD, CENTRE_SPREAD]
    spread = np.array([*tilt_spread, YAW_SPREAD / (abs(evidence.heading) + 1e-3) ** 0.5, *lens_spread])
    # Heavy tails for the guessed angles: a camera that is clearly rolled is believed.
    variance = spread**2 + gap**2 * ((0.5, 0, 0.2, 0.2, 0, 0, 0) if true_up is None else (0, 0, 0, 0.2, 0, 0, 0))
    pull = (rate / variance[:, :, None]).transpose(0, 2, 1)
    return NormalEquations((pull @ gap[:, :, None])[:, :, 0], pull @ rate)
