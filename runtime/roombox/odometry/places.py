"""Relocalisation: pictures of where the camera has been, to find it again by."""

from dataclasses import dataclass

import cv2
import numpy as np

from roombox.odometry import features
from roombox.odometry.features import Picture
from roombox.odometry.visual import Odometry

_APART = 0.3
"""Between two places that are kept, in radians; a metre counts for half of one."""
_FEWEST_AGREEING = 18


@dataclass(frozen=True, eq=False)
class _Place:
    picture: Picture
    pose: np.ndarray
    places: np.ndarray
    inverse_depths: np.ndarray


class Places:
    def __init__(self, most: int) -> None:
        self._most, self._turn = most, 0
        self._places: list[_Place] = []

    def add(self, grey: np.ndarray, pose: np.ndarray, odometry: Odometry) -> None:
        """Keep a keyframe with its pose in the map, unless one like it is kept already."""
        tracks = odometry.tracks
        if len(tracks) < _FEWEST_AGREEING:
            return
        gaps = np.reshape([place.pose for place in self._places], (-1, 4, 4))[:, :3, 2:] - pose[:3, 2:]
        distances = np.linalg.norm(gaps, axis=1) @ (1, 0.5)
        if distances.min(initial=np.inf) > _APART:
            if len(distances) >= self._most:
                del self._places[distances.argmin()]
            self._places.append(_Place(Picture(grey), pose, tracks.places, tracks.inverse_depths))

    def clear(self) -> None:
        self._places.clear()

    def find(self, picture: Picture, odometry: Odometry) -> np.ndarray | None:
        """The picture's pose in the map, or None. Tried are the two places most like it, and one more in turn."""
        if not self._places:
            return None
        likeness = [float(_gist(place.picture) @ _gist(picture)) for place in self._places]
        self._turn += 1
        for index in dict.fromkeys([*np.argsort(likeness)[:-3:-1].tolist(), -self._turn % len(self._places)]):
            place = self._places[index]
            if matches := features.match(place.picture, picture):
                motion, agreeing = odometry.motion_from(matches, place.places, place.inverse_depths)
                if agreeing >= _FEWEST_AGREEING:
                    return place.pose @ motion
        return None


def _gist(picture: Picture) -> np.ndarray:
    small = cv2.resize(picture.grey, (8, 6), interpolation=cv2.INTER_AREA).astype(float).ravel()
    return (small - small.mean()) / (small.std() + 1)
