"""Beds, seats, tables and storage."""

import math

import numpy as np
from numpy.random import Generator

from . import clutter
from . import materials as m
from .piece import Piece


def bed(rng: Generator) -> Piece:
    piece, frame, cover = Piece("bed"), m.pick(rng, (m.joinery, m.joinery, m.fabric))(rng), m.fabric(rng)
    width, top, sheet = m.pick(rng, (0.95, 1.4, 1.6, 1.9)), rng.uniform(0.45, 0.7), m.Material(m.pale(rng), mottle=0.2)
    gap = m.pick(rng, (0.01, 0.15))
    piece.legs(width, 2.05, 0.2, 0.06, frame)
    piece.box((0, 0.04, 0), (width + 0.08, 0.08, top + rng.uniform(0.3, 0.85)), frame, 0.03)
    piece.box((0, 1.05, gap), (width, 2, top - 0.2 - gap), frame)
    piece.box((0, 1.05, top - 0.2), (width, 1.98, 0.2), sheet, 0.08)
    hang = rng.uniform(0.2, top - 0.03)
    piece.box((0, 1.37, top - hang), (width + 0.07, 1.45, hang + 0.03), cover, 0.14)
    if rng.random() < 0.4:
        piece.box((0, 1.7, top - 0.25), (width + 0.1, 0.5, 0.295), m.fabric(rng), 0.12)
    if rng.random() < 0.3:
        piece.box((0, 2.12, 0), (width + 0.08, 0.05, top + rng.uniform(0, 0.25)), frame)
    piece.name = "pillow"
    for row in range(rng.integers(1, 3)):
        cloth, lean = m.pick(rng, (sheet, cover, m.fabric(rng))), rng.uniform(0.3, 1.2)
        for x in (0,) if width < 1.2 else (-width / 4, width / 4):
            _pillow(piece, (x, 0.25 + 0.2 * row, top - 0.05), 0.62 - 0.15 * row, cloth, lean)
    if rng.random() < 0.2:
        piece.add(clutter.laundry(rng), (0, 1.4, top + 0.03))
    return piece


def _pillow(piece: Piece, base: tuple[float, float, float], width: float, cloth: m.Material, lean: float) -> None:
    piece.box(base, (width, 0.07, 0.4), cloth, 0.09, lean)
    piece.ellipsoid(base, (1.04 * width, 0.22, 0.42), cloth, lean)


def sofa(rng: Generator, seats: int = 0) -> Piece:
    piece, cloth, seats = Piece("sofa" if seats != 1 else "chair"), m.fabric(rng), seats or int(rng.integers(2, 4))
    seat, arm, back, gap = (
        rng.uniform(0.52, 0.68),
        rng.uniform(0.12, 0.25),
        rng.uniform(0.75, 1),
        rng.uniform(0.02, 0.15),
    )
    width = seats * seat
    piece.legs(width + 2 * arm, 0.88, gap, 0.05, m.dark(rng))
    piece.box((0, 0.44, gap), (width, 0.86, 0.31 - gap), cloth, 0.04)
    piece.box((0, 0.1, gap), (width + arm, 0.2, back - gap - 0.07), cloth, 0.08)
    for side in (-1, 1):
        piece.box((side * (width + arm) / 2, 0.45, gap), (arm, 0.88, 0.62 - gap), cloth, 0.08)
    for x in (np.arange(seats) - (seats - 1) / 2) * seat:
        piece.box((x, 0.56, 0.31), (seat - 0.012, 0.68, 0.15), cloth, 0.06)
        piece.box((x, 0.26, 0.44), (seat - 0.012, 0.18, back - 0.44), cloth, 0.09, 0.2)
    piece.name, cushion = "pillow", m.fabric(rng)
    for side in (-1, 1)[:seats]:
        if rng.random() < 0.65:
            _pillow(piece, (side * (width / 2 - 0.23), 0.45, 0.44), 0.42, cushion, 0.4)
    return piece


def armchair(rng: Generator) -> Piece:
    return sofa(rng, 1)


def chair(rng: Generator) -> Piece:
    piece, frame, height = Piece("chair"), m.joinery(rng), rng.uniform(0.8, 1.05)
    pad = m.pick(rng, (frame, m.fabric(rng)))
    piece.legs(0.46, 0.46, 0.42, 0.035, frame)
    piece.box((0, 0.23, 0.42), (0.45, 0.45, 0.06), pad, 0.025)
    if rng.random() < 0.5:
        piece.box((0, 0, 0.47), (0.44, 0.05, height - 0.47), pad, 0.025, 0.12)
    else:
        piece.box((0, 0.02, height - 0.1), (0.44, 0.03, 0.1), frame)
        for x in np.linspace(-0.2, 0.2, rng.integers(2, 6)):
            piece.box((x, 0.02, 0.45), (0.035, 0.025, height - 0.5), frame)
    return piece


def office_chair(rng: Generator) -> Piece:
    piece, frame, pad = Piece("chair"), m.dark(rng), m.pick(rng, (m.dark, m.fabric))(rng)
    piece.box((0, 0.25, 0.03), (0.56, 0.05, 0.04), frame)
    piece.box((0, 0.25, 0.03), (0.05, 0.56, 0.04), frame)
    piece.cone((0, 0.25, 0.05), (0.06, 0.06, 0.4), frame)
    piece.box((0, 0.25, 0.43), (0.48, 0.48, 0.08), pad, 0.04)
    piece.box((0, 0.02, 0.45), (0.07, 0.03, 0.25), frame)
    piece.box((0, 0.02, 0.6), (0.44, 0.07, rng.uniform(0.3, 0.55)), pad, 0.05, 0.12)
    return piece


def table(rng: Generator, width: float, depth: float, height: float) -> Piece:
    piece, finish = Piece("table"), m.joinery(rng)
    if rng.random() < 0.25:
        piece.cone((0, depth / 2, height - 0.04), (width, depth, 0.04), finish)
        piece.cone((0, depth / 2, 0), (0.1, 0.1, height - 0.04), finish)
        piece.cone((0, depth / 2, 0), (depth / 2, depth / 2, 0.06), finish, 0.4)
    else:
        piece.box((0, depth / 2, height - 0.04), (width, depth, 0.04), finish)
        piece.box((0, depth / 2, height - 0.11), (width - 0.1, depth - 0.1, 0.07), finish)
        piece.legs(width, depth, height - 0.04, rng.uniform(0.04, 0.08), finish)
    clutter.scatter(rng, piece, 0.8 * width, depth / 2, height)
    return piece


def low_table(rng: Generator) -> Piece:
    return table(rng, rng.uniform(0.5, 1.2), rng.uniform(0.45, 0.65), rng.uniform(0.38, 0.55))


def dining_set(rng: Generator) -> Piece:
    places, depth, seat = int(rng.integers(1, 4)), rng.uniform(0.8, 1), chair(rng)
    piece = table(rng, 0.35 + 0.55 * places, depth, 0.75)
    for x in (np.arange(places) - (places - 1) / 2) * 0.58:
        piece.add(seat, (x, -rng.uniform(0.15, 0.35), 0), rng.normal(0, 0.1))
        piece.add(seat, (x, depth + rng.uniform(0.15, 0.35), 0), rng.normal(math.pi, 0.1))
    return piece


def desk(rng: Generator) -> Piece:
    piece, finish, width = Piece("desk"), m.joinery(rng), rng.uniform(1.1, 1.8)
    piece.box((0, 0.33, 0.71), (width, 0.66, 0.04), finish)
    piece.legs(width, 0.66, 0.71, 0.04, m.pick(rng, (finish, m.metal(rng))))
    if rng.random() < 0.7:
        piece.add(carcass(rng, "desk", (0.42, 0.6, 0.7), (1, 3), finish), (width / 2 - 0.22, 0, 0))
    if rng.random() < 0.7:
        piece.add(clutter.screen(rng, 0.54), (rng.uniform(-0.2, 0.2), 0.2, 0.75), rng.normal(0, 0.2))
    clutter.scatter(rng, piece, width, 0.42, 0.75)
    piece.add(m.pick(rng, (chair, office_chair, office_chair))(rng), (-0.15, 1, 0), rng.normal(math.pi, 0.4))
    return piece


def carcass(
    rng: Generator, name: str, size: tuple[float, float, float], grid: tuple[int, int], finish: m.Material
) -> Piece:
    """A cupboard whose front is a grid of doors or drawers."""
    piece, (width, depth, height), handle = Piece(name), size, m.pick(rng, (m.metal, m.dark))(rng)
    piece.box((0, depth / 2, 0), size, finish)
    recess = m.Material(m.scaled(finish.colour, 0.5))
    piece.box((0, depth, 0.05), (width - 0.03, 0.004, height - 0.07), recess)
    across, up = (width - 0.02) / grid[0], (height - 0.06) / grid[1]
    for column in range(grid[0]):
        x = (column - (grid[0] - 1) / 2) * across
        for z in 0.05 + up * np.arange(grid[1]):
            piece.box((x, depth + 0.006, z), (across - 0.012, 0.012, up - 0.012), finish, 0.012)
            if up < across:
                piece.box((x, depth + 0.02, z + up / 2), (0.11, 0.025, 0.018), handle)
            else:
                edge = (across / 2 - 0.05) * (-1) ** column
                piece.box((x + edge, depth + 0.02, z + up / 2), (0.018, 0.025, 0.11), handle)
    return piece


def night_stand(rng: Generator) -> Piece:
    height = rng.uniform(0.48, 0.68)
    piece = carcass(rng, "night stand", (0.48, 0.4, height), (1, int(rng.integers(2, 4))), m.joinery(rng))
    if rng.random() < 0.75:
        piece.add(clutter.lamp(rng, rng.uniform(0.42, 0.65)), (0, 0.2, height))
    return piece


def dresser(rng: Generator) -> Piece:
    width, height = rng.uniform(0.7, 1.5), rng.uniform(0.75, 1.3)
    piece = carcass(rng, "dresser", (width, 0.48, height), (1 + (width > 1.1), int(height / 0.22)), m.joinery(rng))
    clutter.scatter(rng, piece, width, 0.24, height)
    return piece


def wardrobe(rng: Generator) -> Piece:
    doors = int(rng.integers(2, 5))
    return carcass(
        rng, "cabinet", (0.48 * doors, rng.uniform(0.4, 0.6), rng.uniform(1.7, 2.2)), (doors, 1), m.joinery(rng)
    )


def sideboard(rng: Generator, with_screen: bool = False) -> Piece:
    doors, height = int(rng.integers(2, 5)), rng.uniform(0.45, 0.7 if with_screen else 1)
    piece = carcass(rng, "cabinet", (0.42 * doors, 0.44, height), (doors, 1), m.joinery(rng))
    if with_screen:
        piece.add(clutter.screen(rng, rng.uniform(0.7, 1.3)), (0, 0.22, height))
    else:
        clutter.scatter(rng, piece, 0.42 * doors, 0.22, height)
    return piece


def tv_stand(rng: Generator) -> Piece:
    return sideboard(rng, with_screen=True)


def bookshelf(rng: Generator) -> Piece:
    piece, finish, width, levels = Piece("bookshelf"), m.joinery(rng), rng.uniform(0.6, 1.5), int(rng.integers(3, 7))
    height = 0.34 * levels + 0.08
    piece.box((0, 0.02, 0), (width, 0.04, height), finish._replace(colour=m.scaled(finish.colour, 0.7)))
    for side in (-1, 1):
        piece.box((side * width / 2, 0.16, 0), (0.03, 0.32, height), finish)
    for level in range(levels + 1):
        piece.box((0, 0.16, 0.05 + 0.34 * level), (width, 0.31, 0.03), finish)
    piece.name = "books"
    for level in range(levels):
        for side in (-1, 1):
            if rng.random() < 0.75:
                run = rng.uniform(0.2, 0.5) * width
                base = (side * (width - run - 0.03) / 2, 0.17, 0.08 + 0.34 * level)
                piece.box(base, (run, 0.2, rng.uniform(0.18, 0.28)), m.book_spines(rng))
    return piece


def rug(rng: Generator, width: float, depth: float) -> Piece:
    piece, period = Piece("floor mat"), rng.uniform(0.08, 0.35)
    pattern = m.pick(rng, (m.PLAIN, m.BORDERED, m.BORDERED, m.STRIPES, m.BLOTCHES))
    weave = m.Material(m.dyed(rng), m.pick(rng, (m.pale, m.dyed))(rng), pattern, (period, period), 0.45)
    (piece.box if rng.random() < 0.88 else piece.cone)((0, 0, 0), (width, depth, 0.012), weave)
    return piece
