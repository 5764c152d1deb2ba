"""Pictures that show no room, from which the network learns to say so."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from roombox.engines.maps import LAYOUT_CHANNELS, MAP_SIZE, REGIONS, PictureKind
from roombox.sources.pictures import as_image
from roombox_export.data.classes import LABELS
from roombox_export.data.folders import is_held_out, pictures_in
from roombox_export.data.sample import Pictures, Sample, Source

_SIZE = (320, 240)


def _no_opinion() -> np.ndarray:
    maps = np.zeros((*MAP_SIZE[::-1], LAYOUT_CHANNELS), dtype=np.float32)
    maps[..., REGIONS] = 1 / 3
    return maps


def read_not_rooms(folder: Path, held_out: bool = False) -> Pictures:
    """Photos of streets, landscapes and the like."""

    def sample(picture: Path) -> Sample:
        things = np.full(MAP_SIZE[::-1], LABELS["thing"], np.uint8)
        return Sample(as_image(picture), _no_opinion(), things, kind=PictureKind.NO_ROOM)

    return [partial(sample, picture) for picture in pictures_in(folder) if is_held_out(picture.name) == held_out]


class NotRooms:
    """A `Source` of blanks, noise, clouds, scattered shapes and extreme close-ups. Their target is no opinion."""

    def __init__(self, rooms: Source) -> None:
        self._rooms = rooms

    def __call__(self, rng: np.random.Generator) -> Sample:
        painters = [_blank, _clouds, _clouds, _shapes, self._close_up, self._shuffled]
        image = np.clip(painters[rng.integers(len(painters))](rng), 0, 255).astype(np.uint8)
        # From near enough, a real room looks like any of these.
        return Sample(image, _no_opinion(), kind=None)

    def _close_up(self, rng: np.random.Generator) -> np.ndarray:
        image = self._rooms(rng).image
        width = int(rng.integers(8, 28))
        top, left = rng.integers(0, np.subtract(image.shape[:2], width))
        return cv2.resize(image[top : top + width, left : left + width], _SIZE, interpolation=cv2.INTER_CUBIC)

    def _shuffled(self, rng: np.random.Generator) -> np.ndarray:
        """A room's things without its structure, like a cluttered shelf or desk."""
        tiles = cv2.resize(self._rooms(rng).image, _SIZE).reshape(6, 40, 8, 40, 3).swapaxes(1, 2).reshape(48, 40, 40, 3)
        return rng.permutation(tiles).reshape(6, 8, 40, 40, 3).swapaxes(1, 2).reshape(*_SIZE[::-1], 3)


def _blank(rng: np.random.Generator) -> np.ndarray:
    return np.full((*_SIZE[::-1], 3), rng.uniform(-30, 285) + rng.normal(0, 15, 3))


def _clouds(rng: np.random.Generator) -> np.ndarray:
    image = _blank(rng)
    for cells in 2 ** rng.integers(1, 9, rng.integers(1, 4)):
        noise = rng.normal(0, rng.uniform(3, 70), (cells, cells, rng.choice([1, 3])))
        image += np.atleast_3d(cv2.resize(noise, _SIZE, interpolation=cv2.INTER_CUBIC))
    return image


def _shapes(rng: np.random.Generator) -> np.ndarray:
    image = _clouds(rng)
    for _ in range(rng.integers(5, 60)):
        corners = rng.uniform(0, _SIZE) + rng.normal(0, rng.uniform(5, 60), (rng.integers(3, 6), 2))
        cv2.fillPoly(image, [corners.astype(np.int32)], (rng.uniform(0, 255) + rng.normal(0, 30, 3)).tolist())
    return image
