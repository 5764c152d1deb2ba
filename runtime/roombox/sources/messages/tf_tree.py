"""Recorded TF, looked up as tf2 would, where there is no ROS to ask."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from itertools import dropwhile
from operator import itemgetter
from typing import Any

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.sources.messages.frames import seconds_from_stamp
from roombox.sources.messages.poses import matrix_from_message

_KEPT_SAMPLES = 4096
_DEEPEST = 100
# A pose is not made up across a longer silence.
_LONGEST_GAP_SECONDS = 2.0
_SAME_MOMENT_SECONDS = 1e-5
_time = itemgetter(0)


class TransformTree:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Any] = {}
        self._samples: dict[str, list[tuple[float, Any]]] = defaultdict(list)

    def add(self, transform: Any, static: bool) -> None:
        """Take in one TransformStamped."""
        child = transform.child_frame_id.lstrip("/")
        self._parents[child] = transform.header.frame_id.lstrip("/")
        if static:
            self._static[child] = transform
        else:
            insort(self._samples[child], (seconds_from_stamp(transform.header.stamp), transform), key=_time)
            del self._samples[child][:-_KEPT_SAMPLES]

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        frames = [frame.lstrip("/")]
        while (parent := self._parents.get(frames[-1])) and parent not in frames and len(frames) < _DEEPEST:
            frames.append(parent)
        return frames

    def moves_in(self, frame: str) -> list[str]:
        """The frames above this one that are not joined to it by static transforms alone, nearest first."""
        return list(dropwhile(self._static.__contains__, self.lineage(frame)))[1:]

    def lookup(self, target: str, source: str, seconds: float) -> np.ndarray | None:
        """Target from source, interpolated to that time. None if they are not joined then."""
        lineages = self.lineage(target), self.lineage(source)
        common = next((frame for frame in lineages[0] if frame in lineages[1]), None)
        if common is None:
            return None
        common_from = [np.eye(4), np.eye(4)]
        for side, lineage in enumerate(lineages):
            for frame in lineage[: lineage.index(common)]:
                link = self._parent_from(frame, seconds)
                if link is None:
                    return None
                common_from[side] = link @ common_from[side]
        return np.linalg.solve(*common_from)

    def _parent_from(self, child: str, seconds: float) -> np.ndarray | None:
        samples = self._samples[child]
        after = bisect_left(samples, seconds - _SAME_MOMENT_SECONDS, key=_time)
        try:
            if child in self._static:
                return matrix_from_message(self._static[child])
            if after < len(samples) and samples[after][0] <= seconds + _SAME_MOMENT_SECONDS:
                return matrix_from_message(samples[after][1])
            if after in (0, len(samples)):
                return None
            (start, first), (stop, second) = samples[after - 1 : after + 1]
            if stop - start > _LONGEST_GAP_SECONDS:
                return None
            return _between(matrix_from_message(first), matrix_from_message(second), (seconds - start) / (stop - start))
        except InputError:
            return None  # Odometry that has lost its way publishes NaN, and tf2 ignores that too.


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    turn = cv2.Rodrigues(first[:3, :3].T @ second[:3, :3])[0]
    pose = (1 - share) * first + share * second
    pose[:3, :3] = first[:3, :3] @ cv2.Rodrigues(share * turn)[0]
    return pose
