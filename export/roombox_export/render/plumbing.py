"""The fitted parts of kitchens and bathrooms."""

from numpy.random import Generator

from . import clutter
from . import materials as m
from .furniture import carcass
from .piece import Piece


def _basin(rng: Generator, finish: m.Material) -> Piece:
    piece, tap = Piece("sink"), m.metal(rng)
    piece.box((0, 0.28, 0), (0.54, 0.44, 0.025), finish, 0.02)
    piece.cone((0, 0.3, 0), (0.44, 0.32, 0.028), finish._replace(colour=m.scaled(finish.colour, 0.72)))
    piece.cone((0, 0.1, 0), (0.03, 0.03, 0.2), tap)
    piece.box((0, 0.17, 0.18), (0.025, 0.16, 0.025), tap)
    return piece


def counter(rng: Generator, width: float, finish: m.Material, top: m.Material) -> Piece:
    piece = carcass(rng, "cabinet", (width, 0.58, 0.86), (max(1, round(width / 0.5)), 1), finish)
    piece.name = "counter"
    piece.box((0, 0.31, 0.86), (width + 0.02, 0.62, 0.04), top)
    clutter.scatter(rng, piece, width, 0.2, 0.9)
    return piece


def kitchen_run(rng: Generator, width: float, finish: m.Material, top: m.Material) -> Piece:
    piece = counter(rng, width, finish, top)
    if rng.random() < 0.6:
        piece.add(_basin(rng, m.metal(rng)), (rng.uniform(-0.5, 0.5) * (width - 0.6), 0.03, 0.9))
    if rng.random() < 0.8:
        size = (width, 0.32, rng.uniform(0.6, 0.78))
        piece.add(carcass(rng, "cabinet", size, (round(width / 0.45), 1), finish), (0, 0, 1.45))
    piece.name = "wall"
    piece.box((0, 0.006, 0.9), (width, 0.012, 0.55), m.tiles(rng, 0.08, 0.2))
    return piece


def fridge(rng: Generator) -> Piece:
    size = (rng.uniform(0.6, 0.85), 0.66, rng.uniform(1.5, 1.9))
    return carcass(rng, "fridge", size, m.pick(rng, ((1, 2), (1, 2), (2, 1))), m.pick(rng, (m.white, m.metal))(rng))


def toilet(rng: Generator) -> Piece:
    piece, china = Piece("toilet"), m.white(rng)
    piece.box((0, 0.1, 0.38), (0.42, 0.19, 0.38), china, 0.04)
    piece.box((0, 0.1, 0.76), (0.44, 0.21, 0.03), china, 0.015)
    piece.cone((0, 0.35, 0), (0.25, 0.48, 0.3), china, 0.85)
    piece.cone((0, 0.43, 0.2), (0.23, 0.32, 0.19), china, 1.6)
    piece.ellipsoid((0, 0.43, 0.375), (0.39, 0.53, 0.06), china)
    return piece


def washstand(rng: Generator) -> Piece:
    china = m.white(rng)
    if rng.random() < 0.6:
        piece = counter(rng, rng.uniform(0.65, 1.3), m.joinery(rng), m.stone(rng))
    else:
        piece = Piece("sink")
        piece.cone((0, 0.22, 0), (0.2, 0.2, 0.75), china, 0.8)
        piece.cone((0, 0.26, 0.72), (0.3, 0.26, 0.18), china, 1.7)
    piece.add(_basin(rng, china), (0, 0, 0.9))
    return piece


def bathtub(rng: Generator) -> Piece:
    piece, enamel, length = Piece("bathtub"), m.white(rng), rng.uniform(1.45, 1.7)
    piece.box((0, 0.37, 0), (length - 0.02, 0.7, 0.2), enamel)
    for side in (-1, 1):
        piece.box((0, 0.37 + 0.33 * side, 0), (length, 0.08, 0.55), enamel, 0.03)
        piece.box((side * (length / 2 - 0.05), 0.37, 0), (0.1, 0.72, 0.549), enamel, 0.03)
    if rng.random() < 0.6:
        piece.name, drawn = "shower curtain", rng.uniform(0.3, 0.8) * length
        piece.box(((length - drawn) / 2, 0.77, 0.25), (drawn, 0.04, 1.7), m.drape(rng))
        piece.box((0, 0.77, 1.95), (length, 0.025, 0.025), m.metal(rng))
    return piece
