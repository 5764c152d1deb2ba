"""Random finishes in the colours of real homes. Colours are sRGB, in BGR order, from 0 to 1."""

import colorsys
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from numpy.random import Generator

PLAIN, GRAIN, PLANKS, TILES, BRICKS, STRIPES, MOTIF, FOLDS, BLOTCHES, SPINES, SCRIBBLES, BORDERED, MIRROR = range(13)
GRID, INLAID = 13, 14

Colour = tuple[float, float, float]
Option = TypeVar("Option")


class Material(NamedTuple):
    colour: Colour
    second_colour: Colour = (0.0, 0.0, 0.0)
    pattern: int = PLAIN
    period: tuple[float, float] = (1.0, 1.0)
    """Metres across and up the surface."""
    mottle: float = 0.06
    gloss: float = 0.0
    glow: float = 0.0


def pick(rng: Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.random() * len(options))]


def hsv(hue: float, saturation: float, value: float) -> Colour:
    return colorsys.hsv_to_rgb(hue % 1, saturation, value)[::-1]


def scaled(colour: Colour, factor: float) -> Colour:
    return min(colour[0] * factor, 1), min(colour[1] * factor, 1), min(colour[2] * factor, 1)


def _hue(rng: Generator) -> float:
    return rng.normal(0.1, 0.03) if rng.random() < 0.65 else pick(rng, (0, 0.25, 0.55, 0.6)) + rng.normal(0, 0.05)


def pale(rng: Generator) -> Colour:
    return hsv(_hue(rng), 0.26 * rng.random() ** 2, rng.uniform(0.74, 0.94))


def dyed(rng: Generator) -> Colour:
    return hsv(_hue(rng), 0.7 * rng.random() ** 1.4, rng.uniform(0.18, 0.85))


def white(rng: Generator) -> Material:
    return Material(hsv(0.12, rng.uniform(0, 0.07), rng.uniform(0.85, 0.96)), mottle=0.03, gloss=0.15)


def dark(rng: Generator) -> Material:
    return Material(hsv(_hue(rng), rng.uniform(0, 0.2), rng.uniform(0.08, 0.24)), gloss=0.15)


def metal(rng: Generator) -> Material:
    return Material(hsv(0.12, rng.uniform(0, 0.12), rng.uniform(0.4, 0.75)), gloss=0.6)


def wood(rng: Generator) -> Material:
    value = rng.uniform(0.22, 0.82)
    colour = hsv(0.04 + 0.06 * value + rng.normal(0, 0.007), rng.uniform(0.28, 0.68) - 0.1 * value, value)
    return Material(
        colour, scaled(colour, rng.uniform(0.7, 0.9)), GRAIN, pick(rng, ((0.03, 0.6), (0.6, 0.03))), 0.08, 0.15
    )


def joinery(rng: Generator) -> Material:
    return pick(rng, (wood, wood, wood, wood, white, white, dark))(rng)


def fabric(rng: Generator) -> Material:
    colour = pick(rng, (pale, dyed, dyed))(rng)
    second = pick(rng, (pale(rng), dyed(rng), scaled(colour, 0.8)))
    period = rng.uniform(0.05, 0.22)
    pattern = pick(rng, (PLAIN,) * 6 + (STRIPES, MOTIF, BLOTCHES, TILES))
    return Material(colour, second, pattern, (period, period), rng.uniform(0.12, 0.35))


def drape(rng: Generator) -> Material:
    colour = pick(rng, (pale, dyed))(rng)
    return Material(colour, scaled(colour, rng.uniform(0.5, 0.8)), FOLDS, (rng.uniform(0.03, 0.07), 2.5), 0.12)


def stone(rng: Generator) -> Material:
    colour = hsv(0.1, rng.uniform(0, 0.25), rng.uniform(0.15, 0.9))
    return Material(colour, mottle=rng.uniform(0.15, 0.6), gloss=0.3)


def tiles(rng: Generator, smallest: float, largest: float) -> Material:
    colour = pale(rng) if rng.random() < 0.7 else dyed(rng)
    side = rng.uniform(smallest, largest)
    grout = scaled(colour, pick(rng, (0.55, 0.7, 0.8, 1.2)))
    pattern, period = pick(rng, ((TILES, (side, side)), (TILES, (side, side)), (BRICKS, (1.5 * side, 0.7 * side))))
    return Material(colour, grout, pattern, period, rng.uniform(0.05, 0.3), rng.uniform(0.1, 0.5))


def planks(rng: Generator) -> Material:
    colour = wood(rng).colour
    period = (rng.uniform(0.07, 0.2), rng.uniform(0.7, 2.2))
    return Material(
        colour, scaled(colour, 0.6), PLANKS, pick(rng, (period, period[::-1])), 0.12, rng.uniform(0.05, 0.5)
    )


def carpet(rng: Generator) -> Material:
    colour = hsv(_hue(rng), rng.uniform(0.03, 0.35), rng.uniform(0.3, 0.8))
    pattern = pick(rng, (PLAIN,) * 6 + (MOTIF, TILES))
    return Material(colour, scaled(colour, 0.8), pattern, (0.4, 0.4), rng.uniform(0.2, 0.5))


def paint(rng: Generator) -> Material:
    colour = pale(rng) if rng.random() < 0.88 else hsv(_hue(rng), rng.uniform(0.1, 0.5), rng.uniform(0.4, 0.85))
    return Material(colour, mottle=rng.uniform(0.02, 0.09), gloss=rng.uniform(0, 0.06))


def wallpaper(rng: Generator) -> Material:
    colour, period = pick(rng, (pale, pale, dyed))(rng), rng.uniform(0.08, 0.3)
    pattern = pick(rng, (STRIPES, MOTIF, MOTIF, BLOTCHES, BRICKS))
    shape = (0.23, 0.08) if pattern == BRICKS else (period, period)
    return Material(colour, scaled(colour, rng.uniform(0.72, 0.94)), pattern, shape, 0.1)


def artwork(rng: Generator) -> Material:
    period = (rng.uniform(0.07, 0.4), rng.uniform(0.07, 0.25))
    return Material(dyed(rng), pick(rng, (pale, dyed))(rng), BLOTCHES, period, 0.7)


def book_spines(rng: Generator) -> Material:
    return Material(dyed(rng), pale(rng), SPINES, (rng.uniform(0.025, 0.05), 1.0), 0.2)


def outdoors(rng: Generator) -> Material:
    sky = hsv(0.58, rng.uniform(0, 0.2), 1)
    land = hsv(rng.uniform(0.12, 0.35), rng.uniform(0.05, 0.4), rng.uniform(0.45, 0.95))
    glow = rng.uniform(1, 3.5) if rng.random() < 0.9 else 0.03
    return Material(sky, land, BLOTCHES, (0.6, 0.5), 0.4, glow=glow)
