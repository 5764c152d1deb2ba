"""Small things that stand on furniture or lie on the floor."""

import math

import numpy as np
from numpy.random import Generator

from . import materials as m
from .piece import Piece
from .scene import AXES, CENTRE, HALF, SHAPE


def lamp(rng: Generator, height: float = 0.5) -> Piece:
    piece, stand, shade = Piece("lamp"), m.pick(rng, (m.metal, m.joinery))(rng), rng.uniform(0.22, 0.36)
    piece.cone((0, 0, 0), (0.6 * shade, 0.6 * shade, 0.025), stand)
    piece.cone((0, 0, 0), (0.025, 0.025, height - 0.1), stand)
    if height < 1 and rng.random() < 0.6:
        piece.ellipsoid((0, 0, 0), (0.14, 0.14, 0.24), stand)
    cloth = m.Material(m.hsv(0.11, rng.uniform(0.05, 0.4), 0.92), glow=m.pick(rng, (0, 1.6)))
    piece.cone((0, 0, height - 0.2), (shade, shade, 0.22), cloth, rng.uniform(0.5, 1))
    return piece


def floor_lamp(rng: Generator) -> Piece:
    return lamp(rng, rng.uniform(1.3, 1.8))


def books(rng: Generator) -> Piece:
    piece = Piece("books")
    for level in range(rng.integers(1, 6)):
        piece.box(
            (rng.normal(0, 0.012), 0, 0.03 * level), (rng.uniform(0.15, 0.2), 0.25, 0.03), m.Material(m.dyed(rng))
        )
    return piece


def paper(rng: Generator) -> Piece:
    piece = Piece("paper")
    piece.box((0, 0, 0), (0.21, 0.3, rng.uniform(0.003, 0.03)), m.white(rng))
    return piece


def carton(rng: Generator, largest: float = 0.6) -> Piece:
    piece = Piece("box")
    width, depth, height = rng.uniform(0.4 * largest, largest, 3)
    card = m.Material(m.hsv(0.09, 0.42, rng.uniform(0.55, 0.78)) if rng.random() < 0.6 else m.dyed(rng), mottle=0.15)
    piece.box((0, 0, 0), (width, depth, height), card)
    piece.box((0, 0, 0.7 * height), (0.05, depth + 0.004, 0.3 * height + 0.002), m.Material(m.scaled(card.colour, 0.8)))
    return piece


def bag(rng: Generator) -> Piece:
    piece, cloth, height = Piece("bag"), m.Material(m.dyed(rng), mottle=0.4), rng.uniform(0.28, 0.48)
    piece.ellipsoid((0, 0, -0.04), (0.36, 0.24, height + 0.08), cloth)
    piece.box((0, 0.03, 0), (0.28, 0.22, 0.6 * height), cloth, 0.08)
    piece.box((0, 0, height), (0.12, 0.02, 0.07), m.dark(rng))
    return piece


def laundry(rng: Generator) -> Piece:
    piece = Piece("clothes")
    for _ in range(4):
        size = (rng.uniform(0.2, 0.5), rng.uniform(0.2, 0.4), rng.uniform(0.08, 0.2))
        piece.ellipsoid((rng.normal(0, 0.08), rng.normal(0, 0.08), -0.03), size, m.fabric(rng))
    return piece


def person(rng: Generator) -> Piece:
    piece, shirt, trousers = Piece("person"), m.fabric(rng), m.Material(m.scaled(m.dyed(rng), 0.6), mottle=0.3)
    skin, hips = m.Material(m.hsv(0.06, 0.38, rng.uniform(0.35, 0.92))), rng.uniform(0.75, 0.95)
    for side in (-1, 1):
        piece.cone((0.09 * side, 0, 0), (0.11, 0.12, hips), trousers, 1.7)
        piece.ellipsoid((0.09 * side, 0.05, 0), (0.1, 0.26, 0.09), m.dark(rng))
        piece.ellipsoid((0.22 * side, 0, hips - 0.02), (0.1, 0.11, 0.6), shirt, rng.normal(0, 0.2))
    piece.cone((0, 0, hips - 0.02), (0.36, 0.23, 0.48), shirt, 1.1)
    piece.ellipsoid((0, 0, hips + 0.36), (0.45, 0.25, 0.22), shirt)
    piece.ellipsoid((0, 0.01, hips + 0.55), (0.16, 0.19, 0.25), skin)
    piece.ellipsoid((0, -0.02, hips + 0.63), (0.18, 0.2, 0.19), m.dark(rng))
    return piece


def striding(standing: Piece, swing: float) -> Piece:
    """A `person` with the legs swung apart by this angle each, and the arms against them."""
    piece, rows = Piece("person"), np.array(standing.rows)
    hips = 2 * rows[0, HALF + 2]
    for limb, joint, angle in (
        ([0, 1], hips, swing),
        ([3, 4], hips, -swing),
        ([2], hips + 0.5, -swing),
        ([5], hips + 0.5, swing),
    ):
        cos, sin = math.cos(angle), math.sin(angle)
        turn, pivot = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]), np.array([0, 0, joint])
        rows[limb, CENTRE:HALF] = (rows[limb, CENTRE:HALF] - pivot) @ turn + pivot
        rows[limb, AXES:SHAPE] = (rows[limb, AXES:SHAPE].reshape(-1, 3) @ turn).reshape(-1, 9)
    piece.rows = rows.tolist()
    return piece


def screen(rng: Generator, width: float) -> Piece:
    piece, case, height = Piece("tv"), m.dark(rng), 0.58 * width
    glass = m.artwork(rng)._replace(glow=0.9) if rng.random() < 0.25 else m.Material((0.1, 0.09, 0.09), gloss=0.4)
    piece.box((0, 0, 0), (0.35 * width, 0.16, 0.02), case)
    piece.box((0, 0, 0), (0.07, 0.03, 0.1), case)
    piece.box((0, 0, 0.08), (width, 0.05, height), case)
    piece.box((0, 0.025, 0.1), (width - 0.04, 0.004, height - 0.04), glass)
    return piece


def scatter(rng: Generator, piece: Piece, width: float, y: float, z: float) -> None:
    """Leave a few things along a top."""
    for _ in range(rng.poisson(1.3 * width)):
        thing = m.pick(rng, (books, paper, lambda rng: carton(rng, 0.24)))(rng)
        piece.add(thing, (rng.uniform(-0.5, 0.5) * max(width - 0.3, 0), y + rng.normal(0, 0.04), z), rng.normal(0, 0.4))
