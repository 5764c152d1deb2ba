"""Pictures of rooms that no upright pinhole camera took, from which the network learns to name what is wrong."""

import cv2
import numpy as np

from roombox.engines.maps import PictureKind
from roombox.geometry.box import pixel_grid, room_from_camera
from roombox_export.data.panoramas import look_up
from roombox_export.data.sample import Sample, Source

_SIZE = (320, 240)
_QUARTER_TURNS = (PictureKind.CEILING_LEFT, PictureKind.CEILING_BELOW, PictureKind.CEILING_RIGHT)


class OddPictures:
    """A `Source` of rolled, doubled and fisheye pictures, and of 360-degree ones where there are `spheres`."""

    def __init__(self, rooms: Source, spheres: list[np.ndarray]) -> None:
        self._rooms, self._spheres = rooms, spheres

    def __call__(self, rng: np.random.Generator) -> Sample:
        makers = [self._rolled] * 4 + [self._side_by_side, self._bent]
        makers += [self._panorama, self._fisheye] if self._spheres else []
        return makers[rng.integers(len(makers))](rng)

    def _rolled(self, rng: np.random.Generator) -> Sample:
        turns = int(rng.integers(1, 4))
        return Sample(np.ascontiguousarray(np.rot90(self._rooms(rng).image, turns)), kind=_QUARTER_TURNS[turns - 1])

    def _side_by_side(self, rng: np.random.Generator) -> Sample:
        first = cv2.resize(self._rooms(rng).image, _SIZE)
        second = first if rng.random() < 0.7 else cv2.resize(self._rooms(rng).image, _SIZE)
        disparity = int(rng.integers(1, 30))
        views = first[:, :-disparity], second[:, disparity:]
        return Sample(np.concatenate(views, axis=int(rng.random() < 0.85)), kind=PictureKind.SIDE_BY_SIDE)

    def _panorama(self, rng: np.random.Generator) -> Sample:
        sphere = self._spheres[rng.integers(len(self._spheres))]
        height, width = sphere.shape[:2]
        sphere = np.roll(sphere, rng.integers(width), axis=1)
        if rng.random() < 0.3:
            # A phone's sweep leaves out the poles, and may stop short of a turn.
            margin = int(rng.uniform(0.1, 0.3) * height)
            sphere = sphere[margin:-margin, : int(rng.uniform(0.6, 1) * width)]
        return Sample(sphere, kind=PictureKind.PANORAMA)

    def _fisheye(self, rng: np.random.Generator) -> Sample:
        half_angle = np.radians(rng.uniform(62, 105))
        offsets, radius = _from_the_centre(rng)
        angle = radius * half_angle
        rays = np.vstack([offsets / radius * np.sin(angle), np.cos(angle)])
        rotation = room_from_camera(rng.uniform(-np.pi, np.pi), rng.normal(-0.1, 0.2), rng.normal(0, 0.05))
        sphere = self._spheres[rng.integers(len(self._spheres))]
        image = look_up(sphere, (rotation @ rays).astype(np.float32).reshape(3, *_SIZE[::-1]))
        if rng.random() < 0.35:
            image[radius.reshape(_SIZE[::-1]) > rng.uniform(0.75, 1.15)] = rng.integers(20)
        return Sample(image, kind=PictureKind.FISHEYE)

    def _bent(self, rng: np.random.Generator) -> Sample:
        """An ordinary picture with a fisheye's curves, so that those are the cue and not where panoramas were taken."""
        offsets, radius = _from_the_centre(rng)
        bend = rng.uniform(1.05, 1.25)
        bent = offsets / radius * np.tan(bend * radius / radius.max()) * radius.max() / np.tan(bend)
        places = (bent / np.abs(offsets).max(axis=1, keepdims=True) + 1) * np.array(_SIZE)[:, None] / 2
        image = cv2.resize(self._rooms(rng).image, _SIZE)
        columns, rows = places.astype(np.float32).reshape(2, *_SIZE[::-1])
        return Sample(cv2.remap(image, columns, rows, cv2.INTER_LINEAR), kind=PictureKind.FISHEYE)


def _from_the_centre(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's offset and distance, in half widths, on a sensor of a random shape."""
    offsets = (pixel_grid(_SIZE)[:2] + 0.5) / np.array(_SIZE)[:, None] * 2 - 1
    offsets[1] *= rng.choice([1, 3 / 4, 3 / 4, 9 / 16])
    return offsets, np.hypot(*offsets)
