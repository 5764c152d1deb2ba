"""Random changes of framing and of picture quality."""

import cv2
import numpy as np

from roombox.engines.maps import FACING, MAP_SIZE, shrink
from roombox_export.data.sample import Sample


def augment(sample: Sample, size: tuple[int, int], rng: np.random.Generator, harshness: float = 1.0) -> Sample:
    """A mirrored, cropped and degraded copy: the picture at `size`, its labels at MAP_SIZE."""
    image, maps, classes = shrink(sample.image, (size[0] * 5 // 4, size[1] * 5 // 4)), sample.maps, sample.classes
    window = _random_window(rng)
    image = _degrade(_crop(image, window, size, cv2.INTER_LINEAR), rng, harshness)
    if maps is not None:
        maps = np.dstack([_crop(part, window, MAP_SIZE, cv2.INTER_LINEAR) for part in np.dsplit(maps, 2)])
        maps[..., FACING.stop - 1] *= np.sign(window[0, 0])
    if classes is not None:
        classes = _crop(classes, window, MAP_SIZE, cv2.INTER_NEAREST)
    return Sample(image, maps, classes)


def _random_window(rng: np.random.Generator) -> np.ndarray:
    """A 3 x 3 map from the new picture into the old, both spanning -1 to 1."""
    window = np.diag([rng.choice([-1.0, 1.0]), 1.0, 1.0])
    if rng.random() < 0.7:
        turn = rng.normal(0, 0.03)
        scale = np.minimum(rng.uniform(0.75, 1) * rng.uniform(0.92, 1.08, 2), 1 - 1.4 * abs(turn))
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

    saturation = 0.0 if happens(0.08) else rng.uniform(0.6, 1.3)
    colour = saturation * np.eye(3) + (1 - saturation) * np.array([0.114, 0.587, 0.299])
    if saturation:
        colour *= np.exp(rng.normal(0, 0.06, (3, 1)))
    gain = rng.uniform(0.2, 0.6) if happens(0.08) else rng.uniform(0.8, 1.25)
    curve = 255 * gain * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2)) + rng.normal(0, 6)
    image = cv2.LUT(cv2.transform(image, colour), np.clip(curve, 0, 255).astype(np.uint8))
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
