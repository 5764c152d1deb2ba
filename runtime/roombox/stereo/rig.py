"""Two calibrated cameras on one mount."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.poses import as_pose

if TYPE_CHECKING:
    from roombox.stereo.parameters import Parameters

_BASELINES = (0.01, 1.5)
_WIDEST_TURN = np.radians(45)


@dataclass(frozen=True, eq=False)
class StereoRig:
    """The room is tracked in the left camera, and measured with both."""

    left: Camera
    right: Camera
    right_from_left: np.ndarray
    """4 x 4, in metres. For a parallel rig its translation is (-baseline, 0, 0)."""
    parameters: Parameters | str | os.PathLike[str] | None = None
    """From `roombox calibrate stereo`; None for the shipped ones."""

    def __post_init__(self) -> None:
        if not (isinstance(self.left, Camera) and isinstance(self.right, Camera)):
            raise InputError(f"a rig needs two roombox.Camera objects, not {self.left!r} and {self.right!r}")
        pose = as_pose(self.right_from_left, "right_from_left")
        pose.flags.writeable = False
        object.__setattr__(self, "right_from_left", pose)
        if not _BASELINES[0] <= self.baseline <= _BASELINES[1]:
            raise InputError(
                f"the cameras are {self.baseline:g} apart: give the translation in metres, from {_BASELINES[0]:g} to "
                f"{_BASELINES[1]:g}. OpenCV's is in the unit of the chessboard's squares"
            )
        if pose[2, 2] < np.cos(_WIDEST_TURN) or abs(self.right_position[2]) > np.sin(_WIDEST_TURN) * self.baseline:
            raise InputError("the cameras do not look the same way from side by side: check right_from_left")

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        second_path: str | os.PathLike[str] | None = None,
        *,
        size: tuple[int, int] | None = None,
        rectified: bool = False,
        parameters: Parameters | str | os.PathLike[str] | None = None,
    ) -> StereoRig:
        """Read one file that holds both cameras, or the left camera's and the right one's: see docs/stereo.md.

        `size` is the calibrated (width, height), for files that leave it out or list several. Where the files have
        projection matrices, `rectified` says that the pictures are the rectified ones.
        """
        from roombox.stereo.rig_files import read_rig

        return StereoRig(*read_rig(path, second_path, size, rectified), parameters)

    @property
    def right_position(self) -> np.ndarray:
        """Where the right camera is, in the left one's axes."""
        return -self.right_from_left[:3, 3] @ self.right_from_left[:3, :3]

    @property
    def baseline(self) -> float:
        """Metres between the cameras."""
        return math.hypot(*self.right_position)
