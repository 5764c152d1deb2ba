"""Relocalisation: what the camera saw from some of its keyframes, to find it again by."""

import cv2
import numpy as np

from roombox.odometry import features
from roombox.odometry.features import Picture
from roombox.odometry.visual import Odometry
from roombox.room.place import Place

_APART = 0.35
"""Between two places that are kept, in radians; a metre counts for half of one."""
_FEWEST_AGREEING = 18


class Places:
    def __init__(self, most: int) -> None:
        self.kept: tuple[Place, ...] = ()
        self._most, self._turn = most, 0

    def add(self, pose: np.ndarray, odometry: Odometry) -> None:
        """Keep the odometry's latest keyframe with its pose in the map, unless one like it is kept already."""
        gaps = np.reshape([place.pose for place in self.kept], (-1, 4, 4))[:, :3, 2:] - pose[:3, 2:]
        distances = np.linalg.norm(gaps, axis=1) @ (1, 0.5)
        if len(odometry.tracks) < _FEWEST_AGREEING or distances.min(initial=np.inf) < _APART:
            return
        places, descriptors = odometry.picture.descriptors
        if len(places) >= _FEWEST_AGREEING:
            gone = distances.argmin() if len(distances) >= self._most else None
            new = Place(pose, odometry.points_at(places), descriptors, _gist(odometry.picture))
            self.kept = (*(place for index, place in enumerate(self.kept) if index != gone), new)

    def clear(self) -> None:
        self.kept = ()

    def find(self, picture: Picture, odometry: Odometry) -> np.ndarray | None:
        """The picture's pose in the map, or None. Tried are the two places most like it, and two more in turn."""
        if not self.kept:
            return None
        likeness = np.array([place.gist for place in self.kept]) @ _gist(picture)
        self._turn += 2
        for index in dict.fromkeys([*np.argsort(likeness)[:-3:-1], *(-self._turn + np.arange(2)) % len(self.kept)]):
            place = self.kept[index]
            places = place.points[:, :2] * odometry.intrinsics[:2] + odometry.intrinsics[2:]
            if matches := features.match((places, place.descriptors), picture.descriptors):
                motion, agreeing = odometry.motion_from(place.points[matches[0]], matches[1])
                if agreeing >= _FEWEST_AGREEING:
                    return place.pose @ motion
        return None


def _gist(picture: Picture) -> np.ndarray:
    small = cv2.resize(picture.grey, (8, 6), interpolation=cv2.INTER_AREA).astype(float).ravel()
    return (small - small.mean()) / (small.std() + 1)
