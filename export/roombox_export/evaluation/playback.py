"""Frames held in memory with their true poses, and the tracker run through them by its public names."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from roombox import Camera, Result, Tracker

Options = Mapping[str, Any]
"""The engine's, as `Tracker` takes them."""


@dataclass(frozen=True, eq=False)
class Capture:
    image: np.ndarray
    timestamp: float
    true_pose: np.ndarray
    """The camera's 4 x 4 in the true level frame: the floor at z = 0, and walls along x and y."""
    host_pose: np.ndarray | None = None
    depth: np.ndarray | None = None

    def inputs(self, given: Collection[str]) -> dict[str, Any]:
        """Keyword arguments for `Tracker.update`."""
        return {
            "timestamp": self.timestamp,
            "world_from_camera": self.host_pose if {"poses", "odometry"} & set(given) else None,
            "gravity": -self.true_pose[2, :3] if "gravity" in given else None,
            "depth": self.depth if "depth" in given else None,
        }


@dataclass(frozen=True, eq=False)
class Recording:
    camera: Camera
    camera_height: float
    captures: list[Capture]

    def setup(self, given: Collection[str]) -> dict[str, Any]:
        """Keyword arguments for `Tracker`."""
        return {
            "camera": self.camera if "lens" in given else None,
            "camera_height": self.camera_height if "height" in given else None,
        }


def play(recording: Recording, given: Collection[str], options: Options) -> Iterator[Result]:
    """A new tracker's results. It is `given` any of lens, height, gravity, depth, and poses or odometry."""
    with Tracker(**options, **recording.setup(given)) as tracker:
        for capture in recording.captures:
            yield tracker.update(capture.image, **capture.inputs(given))
