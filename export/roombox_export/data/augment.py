"""Random changes of framing and of picture quality."""

import cv2
import numpy as np

from roombox.engines.maps import FACING, MAP_SIZE, PictureKind, shrink
from roombox_export.data.sample import Sample

_MIRRORED = {PictureKind.CEILING_LEFT: PictureKind.CEILING_RIGHT, PictureKind.CEILING_RIGHT: PictureKind.CEILING_LEFT}
_WHOLE = np.eye(3)


def augment(sample: Sample, size: tuple[int, int], rng: np.random.Generator, harshness: float = 1.0) -> Sample:
    """A mirrored, cropped and degraded copy: the picture at `size`, its labels at MAP_SIZE."""
    window = _random_window(rng, close=sample.kind is PictureKind.ROOM and rng.random() < 0.1)
    image = sample.image
    if image.shape[1] > 1.3 * size[0] or image.shape[0] > 1.3 * size[1]:
        image = shrink(image, (size[0] * 5 // 4, size[1] * 5 // 4))
    return _reframed(sample, _degrade(_crop(image, window, size, cv2.INTER_LINEAR), rng, harshness), window)


def plain(sample: Sample, size: tuple[int, int]) -> Sample:
    """As `augment`, but just as the runtime would show the picture to the network."""
    return _reframed(sample, shrink(sample.image, size), _WHOLE)


def _reframed(sample: Sample, image: np.ndarray, window: np.ndarray) -> Sample:
    maps, surfaces = (
        None if soft is None else _crop(soft, window, MAP_SIZE, cv2.INTER_LINEAR)
        for soft in (sample.maps, sample.surfaces)
    )
    classes = None if sample.classes is None else _crop(sample.classes, window, MAP_SIZE, cv2.INTER_NEAREST)
    mirrored = window[0, 0] < 0
    if maps is not None and mirrored:
        maps[..., FACING.stop - 1] *= -1
    kind = _MIRRORED.get(sample.kind, sample.kind) if mirrored and sample.kind else sample.kind
    return Sample(image, maps, classes, surfaces, kind)


def _random_window(rng: np.random.Generator, close: bool) -> np.ndarray:
    """A 3 x 3 map from the new picture into the old, both spanning -1 to 1."""
    window = np.diag([rng.choice([-1.0, 1.0]), 1.0, 1.0])
    if close or rng.random() < 0.75:
        turn = rng.normal(0, 0.08 if close else 0.03)
        zoom = rng.uniform(0.45, 0.72) if close else rng.uniform(0.72, 1)
        scale = np.minimum(zoom * rng.uniform(0.9, 1.1, 2), 1 - 1.4 * abs(turn))
        window[:2, :2] = scale[:, None] * np.array([[1, -0.75 * turn], [turn / 0.75, 1]]) @ window[:2, :2]
        window[:2, 2] = (1 - np.abs(window[:2, :2]).sum(axis=1)) * rng.uniform(-1, 1, 2)
    return window


def _crop(image: np.ndarray, window: np.ndarray, size: tuple[int, int], interpolation: int) -> np.ndarray:
    def pixel_from_unit(width: int, height: int) -> np.ndarray:
        return np.array([[width / 2, 0, (width - 1) / 2], [0, height / 2, (height - 1) / 2], [0, 0, 1]])

    matrix = pixel_from_unit(image.shape[1], image.shape[0]) @ window @ np.linalg.inv(pixel_from_unit(*size))
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _degrade(image: np.ndarray, rng: np.random.Generator, harshness: float) -> np.ndarray:
    def happens(chance: float) -> bool:
        return rng.random() < chance * harshness

    infrared = happens(0.02)
    saturation = 0.0 if infrared or happens(0.1) else rng.uniform(0.6, 1.3)
    colour = saturation * np.eye(3) + (1 - saturation) * np.array([0.114, 0.587, 0.299])
    if saturation:
        colour *= np.exp(rng.normal(0, 0.06, (3, 1)))
    if happens(0.1):
        # Half of the photos are 128 pixels wide. Unless the others are too at times, blur tells which set it is.
        image = cv2.resize(cv2.resize(image, (128, 128), interpolation=cv2.INTER_AREA), image.shape[1::-1])
    gain = rng.uniform(0.2, 0.6) if happens(0.08) else rng.uniform(0.8, 1.25)
    curve = 255 * gain * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2)) + rng.normal(0, 6)
    if happens(0.12):
        # Cheap and automatic cameras crush shadows and burn windows.
        curve = (curve - rng.uniform(20, 60)) * rng.uniform(1.1, 1.6)
    image = cv2.LUT(cv2.transform(image, colour), np.clip(curve, 0, 255).astype(np.uint8))
    if infrared:
        image = _with_dots(image, rng)
    if happens(0.12):
        streak = (int(rng.integers(1, 5)) * 2 + 1, 1)
        image = cv2.blur(image, streak if rng.random() < 0.7 else streak[::-1])
    elif happens(0.12):
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.5))
    elif rng.random() < 0.4:
        amount = rng.uniform(0.3, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (3, 3), 0), -amount, 0)
    if happens(0.2):
        noise = rng.standard_normal((*image.shape[:2], 1), dtype=np.float32) * rng.uniform(1, 9)
        image = np.clip(image + noise, 0, 255).astype(np.uint8)
    return image


def _with_dots(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As under a depth camera's projector."""
    spots = (rng.random(image.shape[:2], dtype=np.float32) < rng.uniform(0.01, 0.12)).astype(np.float32)
    dots = cv2.GaussianBlur(spots, (0, 0), rng.uniform(0.4, 0.9))[..., None] * rng.uniform(80, 500)
    return np.clip(image * rng.uniform(0.5, 1) + dots * (0.4 + image / np.float32(255)), 0, 255).astype(np.uint8)
