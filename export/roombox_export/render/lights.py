"""A room's lights. Exposure is part of them, so a surface is equally bright from every view."""

import numpy as np

from roombox.geometry.box import CEILING, FLOOR, OUTWARD

from .scene import FACING, POSITION, POWER, SOFTNESS

# Added to squared distances: lights have size, so nothing near one burns out.
FALLOFF_FLOOR = 1.2
LIGHT_COUNT = 3
_MOST_CEILING_LIGHTS = 8


def _tint(warmth: float) -> np.ndarray:
    return np.array([1 - warmth, 1, 1 + 0.8 * warmth])


def random_lights(
    rng: np.random.Generator, size: np.ndarray, windows: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A Scene's `lights` and `ambient`, given the middles of its windows."""
    lights = np.zeros((LIGHT_COUNT, SOFTNESS + 1))
    warmth, exposure, bounced = rng.normal(0.05, 0.08), rng.uniform(0.5, 1.1), rng.uniform(0.35, 0.7)
    shares = rng.dirichlet(np.full(LIGHT_COUNT, 2.0))
    for index, light in enumerate(lights):
        position = rng.uniform(0.2, 0.8, 3) * size
        position[2] = size[2] - rng.uniform(0.4, 0.9)
        tint, light[SOFTNESS] = _tint(warmth + rng.uniform(0, 0.12)), rng.uniform(0.08, 0.3)
        if index < min(len(windows), LIGHT_COUNT - 1):
            wall = np.concatenate([size[:2] - windows[index][:2], windows[index][:2]]).argmin()
            position = windows[index] - 0.25 * OUTWARD[wall]
            position[2] = 1.55
            light[FACING:SOFTNESS], light[SOFTNESS], tint = -OUTWARD[wall], 0.35, _tint(warmth - 0.12)
        elif rng.random() < 0.4:
            position[2], light[FACING:SOFTNESS] = size[2] - 0.2, -OUTWARD[CEILING]
        typical = ((position - size / 2) ** 2).sum() / 2 + size[0] * size[1] / 4 + FALLOFF_FLOOR
        light[POSITION:POWER] = position
        light[POWER:FACING] = tint * exposure * (1 - bounced) * shares[index] * 1.9 * typical
    return lights, _ambient(rng, warmth) * exposure * bounced


def _ambient(rng: np.random.Generator, warmth: float) -> np.ndarray:
    by_face = rng.uniform(0.85, 1.15, 6)
    by_face[[FLOOR, CEILING]] *= 1.1, rng.uniform(0.9, 1.3)
    return by_face[:, None] * _tint(warmth)


def ceiling_lights(
    rng: np.random.Generator, lamps: np.ndarray, ceiling: float, exposure: float
) -> tuple[np.ndarray, np.ndarray]:
    """A Scene's `lights` and `ambient`, given the (x, y) of its lamps. A few, far apart, shine for them all."""
    chosen = [int(rng.integers(len(lamps)))]
    apart = np.linalg.norm(lamps[:, None] - lamps, axis=2)
    while len(chosen) < min(len(lamps), _MOST_CEILING_LIGHTS):
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    warmth, bounced = rng.normal(0.04, 0.07), rng.uniform(0.2, 0.65)
    exposure *= rng.uniform(0.75, 1.25)
    lights = np.zeros((len(chosen), SOFTNESS + 1))
    lights[:, POSITION:POWER] = np.column_stack([lamps[chosen], np.full(len(chosen), ceiling - 0.25)])
    lights[:, FACING:SOFTNESS], lights[:, SOFTNESS] = -OUTWARD[CEILING] * rng.uniform(0.5, 1), 0.3
    received = (1 / (apart[chosen] ** 2 + 2.5 + FALLOFF_FLOOR)).sum(axis=0).mean()
    strengths = rng.uniform(0.6, 1.4, (len(chosen), 1)) * 1.9 / received
    lights[:, POWER:FACING] = _tint(warmth) * exposure * (1 - bounced) * strengths
    return lights, _ambient(rng, warmth) * exposure * bounced
