"""What is fixed to the walls and the ceiling. Heights are from the floor."""

import numpy as np
from numpy.random import Generator

from . import clutter
from . import materials as m
from .piece import Piece


def frame(piece: Piece, size: tuple[float, float], bottom: float, bar: float, finish: m.Material) -> None:
    width, height = size
    for side in (-1, 1):
        piece.box((side * (width - bar) / 2, 0.02, bottom), (bar, 0.04, height), finish)
    piece.box((0, 0.02, bottom + height - bar), (width, 0.042, bar), finish)
    if bottom > 0:
        piece.box((0, 0.02, bottom), (width, 0.042, bar), finish)


def door_panels(leaf: Piece, width: float, thickness: float, finish: m.Material) -> None:
    for x in (0.29 * width, 0.71 * width):
        for z, height in ((0.2, 0.65), (1.08, 0.78)):
            leaf.box((x, 0, z), (0.29 * width, thickness, height), finish, 0.03)


def door(rng: Generator, trim: m.Material) -> Piece:
    piece, leaf, width = Piece("door"), Piece("door"), rng.uniform(0.72, 0.95)
    finish = m.pick(rng, (trim, trim, m.wood(rng)))
    frame(piece, (width + 0.16, 2.1), 0, 0.075, trim)
    leaf.box((width / 2, 0, 0.012), (width, 0.016, 2.005), finish)
    leaf.box((width - 0.1, 0, 1), (0.11, 0.1, 0.025), m.metal(rng))
    if rng.random() < 0.6:
        door_panels(leaf, width, 0.026, finish)
    ajar = rng.random() < 0.25
    beyond = m.Material(m.scaled(m.pale(rng), rng.uniform(0.25, 0.9)), mottle=0.3) if ajar else m.dark(rng)
    piece.box((0, 0.01, 0), (width + 0.02, 0.02, 2.03), beyond)
    piece.add(leaf, (-width / 2, 0.024, 0), rng.uniform(0.4, 1.7) if ajar else 0)
    return piece


def window(rng: Generator, trim: m.Material, ceiling: float, curtained: float = 0.55) -> Piece:
    """Its first row is the glass."""
    piece, width, top = Piece("window"), rng.uniform(0.7, 2.2), min(ceiling - 0.2, rng.uniform(2, 2.6))
    sill = rng.uniform(0.7, 1.15) if rng.random() < 0.85 else 0.1
    height, view = top - sill, m.outdoors(rng)
    piece.box((0, 0.01, sill), (width - 0.02, 0.02, height), view)
    frame(piece, (width, height), sill, 0.06, trim)
    piece.box((0, 0.05, sill - 0.03), (width + 0.08, 0.1, 0.03), trim)
    for x in np.linspace(-width / 2, width / 2, int(width / rng.uniform(0.35, 0.9)) + 2)[1:-1]:
        piece.box((x, 0.018, sill), (0.035, 0.036, height), trim)
    for z in np.linspace(sill, top, rng.integers(2, 6))[1:-1]:
        piece.box((0, 0.017, z), (width, 0.034, 0.03), trim)
    if rng.random() < 0.35:
        piece.name, drop, colour = "blinds", height * min(1, rng.uniform(0.3, 1.4)), m.pale(rng)
        period = m.pick(rng, ((0, 0.055), (0, 0.055), (0.1, 0)))
        slats = m.Material(colour, m.scaled(colour, 0.72), m.STRIPES, period, glow=rng.uniform(0.6, 1.4))
        piece.box((0, 0.055, top - drop), (width - 0.04, 0.02, drop), slats)
    if rng.random() < curtained:
        piece.name, cloth, hem = "curtain", m.drape(rng), m.pick(rng, (0.03, 0.03, max(0.03, sill - 0.2)))
        rail, drawn = m.pick(rng, (top + 0.1, ceiling - 0.05)), rng.uniform(0.2, 0.45) * (width + 0.4)
        piece.box((0, 0.12, rail), (width + 0.55, 0.025, 0.025), m.dark(rng))
        folds = int(drawn / 0.13) + 1
        for side in (-1, 1):
            piece.box((side * (width + 0.4 - drawn) / 2, 0.11, hem + 0.01), (drawn, 0.02, rail - hem - 0.01), cloth)
            for x in width / 2 + 0.2 - drawn * (np.arange(folds) + 0.5) / folds:
                piece.cone((side * x, 0.125, hem), (rng.uniform(0.08, 0.14), 0.08, rail - hem), cloth, 0.7)
    return piece


def framed(name: str, size: tuple[float, float], bottom: float, edge: m.Material, face: m.Material) -> Piece:
    piece = Piece(name)
    piece.box((0, 0.015, bottom), (size[0], 0.03, size[1]), edge)
    piece.box((0, 0.03, bottom + 0.03), (size[0] - 0.06, 0.004, size[1] - 0.06), face, 0)
    return piece


def picture(rng: Generator) -> Piece:
    width = rng.uniform(0.25, 1.1)
    height, mounted = min(width * rng.uniform(0.6, 1.4), 0.9), rng.random() < 0.5
    bottom = rng.uniform(1.45, 1.75) - height / 2
    piece = framed("picture", (width, height), bottom, m.joinery(rng), m.white(rng) if mounted else m.artwork(rng))
    if mounted:
        piece.box((0, 0.033, bottom + 0.2 * height), (0.6 * width, 0.004, 0.6 * height), m.artwork(rng), 0)
    return piece


def mirror(rng: Generator) -> Piece:
    glass = m.Material((0.9, 0.9, 0.88), pattern=m.MIRROR)
    return framed("mirror", (rng.uniform(0.45, 1.2), rng.uniform(0.6, 0.95)), 1.15, m.joinery(rng), glass)


def whiteboard(rng: Generator) -> Piece:
    face = m.Material((0.95, 0.95, 0.94), m.dyed(rng), m.SCRIBBLES, (0.07, 0.07), 0.03, 0.4)
    return framed("whiteboard", (rng.uniform(1, 2.4), rng.uniform(0.8, 1.15)), 0.95, m.metal(rng), face)


def shelves(rng: Generator) -> Piece:
    piece, finish, width = Piece("shelves"), m.joinery(rng), rng.uniform(0.6, 1.4)
    for z in rng.uniform(1.1, 1.3) + 0.33 * np.arange(rng.integers(1, 4)):
        piece.box((0, 0.13, z), (width, 0.26, 0.035), finish)
        clutter.scatter(rng, piece, width, 0.15, z + 0.035)
    return piece


def towel(rng: Generator) -> Piece:
    piece, rail, drop = Piece("towel"), rng.uniform(1, 1.5), rng.uniform(0.4, 0.7)
    piece.box((0, 0.04, rail - 0.03), (0.6, 0.02, 0.02), m.metal(rng))
    piece.box((0, 0.04, rail - drop), (rng.uniform(0.3, 0.5), 0.07, drop), m.fabric(rng), 0.03)
    return piece


def coats(rng: Generator) -> Piece:
    piece = Piece("clothes")
    for x in 0.22 * np.arange(rng.integers(1, 5)):
        length, cloth = rng.uniform(0.6, 1.1), m.drape(rng)
        piece.cone((x, 0.09, 1.62 - length), (0.42, 0.17, length), cloth, 0.75)
        piece.ellipsoid((x, 0.09, 1.5), (0.32, 0.14, 0.24), cloth)
    return piece


def radiator(rng: Generator) -> Piece:
    piece, colour = Piece("wall"), m.white(rng).colour
    fins = m.Material(colour, m.scaled(colour, 0.75), m.STRIPES, (0.05, 0))
    piece.box((0, 0.06, 0.14), (rng.uniform(0.5, 1.3), 0.08, 0.52), fins, 0.02)
    return piece


def socket(rng: Generator) -> Piece:
    piece = Piece("wall")
    piece.box((0, 0.005, m.pick(rng, (0.3, 1.15))), (0.08, 0.01, 0.1), m.white(rng))
    return piece


def ceiling_lamp(rng: Generator, ceiling: float) -> Piece:
    piece, width = Piece("lamp"), rng.uniform(0.25, 0.5)
    shade = m.Material(m.hsv(0.11, rng.uniform(0, 0.25), 0.95), glow=m.pick(rng, (0, 2.5, 2.5)))
    style = rng.random()
    if style < 0.4:
        piece.ellipsoid((0, 0, ceiling - 0.1), (width, width, 0.2), shade)
    elif style < 0.6:
        piece.box((0, 0, ceiling - 0.04), (1.2, width, 0.04), shade)
    else:
        bottom = max(2, ceiling - rng.uniform(0.35, 0.8))
        piece.cone((0, 0, bottom), (0.015, 0.015, ceiling - bottom), m.dark(rng))
        piece.cone((0, 0, bottom), (width, width, 0.18), shade, rng.uniform(0.25, 1))
    return piece
