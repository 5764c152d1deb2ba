"""What offices and their corridors hold that homes do not."""

import math

import numpy as np
from numpy.random import Generator

from . import clutter, fittings, furniture
from . import materials as m
from .floor_plan import FloorPlan
from .piece import Piece


def finishes(rng: Generator) -> list[m.Material]:
    """For the six faces of a room."""
    colour = m.hsv(m.pick(rng, (0.1, 0.1, 0.1, 0.58, rng.random())), 0.35 * rng.random() ** 2, rng.uniform(0.35, 0.88))
    side = m.pick(rng, (0.3, 0.3, 0.5, 0.6))
    linoleum = m.Material(colour, mottle=rng.uniform(0.05, 0.4), gloss=rng.uniform(0.2, 0.6))
    chequered = linoleum._replace(
        second_colour=m.pick(rng, (m.dyed(rng), m.scaled(colour, 0.8))), pattern=m.INLAID, period=(side, side)
    )
    carpet = m.carpet(rng)._replace(colour=m.scaled(colour, 0.75), second_colour=m.scaled(colour, 0.65))
    carpet_tiles = carpet._replace(pattern=m.INLAID, period=(0.5, 0.5))
    floor = m.pick(
        rng,
        (linoleum, linoleum, linoleum, chequered, carpet, carpet, carpet_tiles, m.tiles(rng, 0.3, 0.7), m.planks(rng)),
    )
    wall = m.paint(rng)._replace(gloss=0.4 * rng.random() ** 3)
    if rng.random() < 0.15:
        wall = m.Material(wall.colour, m.scaled(wall.colour, 0.8), m.BRICKS, (0.4, 0.2), 0.08, 0.1)
    walls = [wall] * 4
    if rng.random() < 0.25:
        walls[rng.integers(4)] = m.pick(rng, (m.Material(m.dyed(rng)), m.paint(rng), m.wood(rng)))
    ceiling = m.white(rng)._replace(gloss=0)
    if rng.random() < 0.75:
        bars = m.scaled(ceiling.colour, m.pick(rng, (0.6, 0.75, 0.85, 1.12)))
        ceiling = m.Material(m.scaled(ceiling.colour, 0.94), bars, m.GRID, (0.6, m.pick(rng, (0.6, 1.2))), 0.12)
    elif rng.random() < 0.25:
        ceiling = m.Material(m.scaled(ceiling.colour, rng.uniform(0.3, 0.7)), mottle=0.3)
    return [*walls, floor, ceiling]


def _cubicle(rng: Generator, width: float, height: float, cloth: m.Material, top: m.Material) -> Piece:
    """Open toward +y. Partitions count as desk: they are furniture, however much they look like walls."""
    piece, rail = Piece("desk"), m.Material(m.scaled(cloth.colour, 0.7), gloss=0.2)
    panels = [(0.0, 0.025, width, 0.05)]
    if height > 1.25:
        panels += [(side * (width / 2 - 0.025), 0.75, 0.05, 1.5) for side in (-1, 1)]
    for x, y, across, deep in panels:
        piece.box(
            (x, y, 0.02 if height > 1.25 else 0.7), (across, deep, height - (0.02 if height > 1.25 else 0.7)), cloth
        )
        piece.box((x, y, height), (across + 0.004, deep + 0.004, 0.025), rail)
    piece.box((0, 0.4, 0.71), (width - 0.1, 0.7, 0.035), top)
    piece.legs(width - 0.1, 0.74, 0.71, 0.04, rail)
    piece.box((width / 2 - 0.33, 0.4, 0.02), (0.42, 0.56, 0.6), m.pick(rng, (top, rail)))
    for x in m.pick(rng, ((0,), (0,), (-0.27, 0.27), ())):
        piece.add(clutter.screen(rng, 0.52), (x, 0.24, 0.745), rng.normal(-x, 0.1))
    clutter.scatter(rng, piece, width, 0.5, 0.745)
    piece.add(furniture.office_chair(rng), (rng.uniform(-0.3, 0), 1.15, 0), rng.normal(math.pi, 0.35))
    return piece


def fill_open_office(plan: FloorPlan) -> None:
    """Pillars, and banks of back-to-back desks with aisles between them."""
    rng, size = plan.rng, plan.size
    width, height = rng.uniform(1.4, 2), m.pick(rng, (1.1, 1.2, 1.35, 1.5, 1.65))
    cloth, top = m.Material(m.pick(rng, (m.dyed, m.pale))(rng), mottle=0.25), m.joinery(rng)
    desks = [_cubicle(rng, width, height, cloth, top) for _ in range(5)]
    pillar, side = Piece("wall"), rng.uniform(0.3, 0.6)
    (pillar.box if rng.random() < 0.65 else pillar.cone)((0, 0, 0), (side, side, size[2]), m.paint(rng))
    axis, aisle, per_bank = int(rng.integers(2)), rng.uniform(0.9, 1.5), int(rng.integers(2, 5))
    pillared = rng.random() < 0.6
    for across in np.arange(m.pick(rng, (0.03, 1.6 + aisle)), size[1 - axis], 3.1 + aisle):
        along, count = m.pick(rng, (0.03, aisle)), 0
        while along < size[axis]:
            for back in (0, 1):
                place = (along + width / 2, across + (0.01 - 0.02 * back))[:: -1 if axis else 1]
                plan.claim(m.pick(rng, desks).placed((place[0], place[1], 0), (back - axis / 2) * math.pi))
            along, count = along + width + 0.01, count + 1
            if count % per_bank == 0:
                if pillared:
                    place = (along + side / 2, across)[:: -1 if axis else 1]
                    plan.claim(pillar.placed((place[0], place[1], 0), 0))
                along += aisle + pillared * side


def notice_board(rng: Generator) -> Piece:
    width, cork = rng.uniform(0.8, 2), m.Material(m.pick(rng, (m.wood(rng).colour, m.dyed(rng))), mottle=0.3)
    piece = fittings.framed("picture", (width, 0.9), 1.05, m.metal(rng), cork)
    piece.name = "paper"
    for sheet in range(int(5 * width)):
        base = (rng.uniform(-0.5, 0.5) * (width - 0.3), 0.033 + 0.0002 * sheet, rng.uniform(1.1, 1.6))
        piece.box(base, (0.21, 0.002, 0.3), m.pick(rng, (m.white, m.white, m.artwork))(rng), 0)
    return piece


def sign(rng: Generator) -> Piece:
    piece = Piece("paper")
    size = (rng.uniform(0.12, 0.4), 0.008, rng.uniform(0.1, 0.35))
    piece.box((0, 0.004, rng.uniform(1.3, 1.6)), size, m.pick(rng, (m.white, m.dark, m.artwork))(rng))
    return piece


def extinguisher(rng: Generator) -> Piece:
    piece, bottom = Piece("box"), m.pick(rng, (0, 0.7))
    piece.cone((0, 0.09, bottom), (0.16, 0.16, 0.45), m.Material((0.1, 0.1, 0.75), gloss=0.4))
    piece.cone((0, 0.09, bottom + 0.45), (0.1, 0.1, 0.12), m.dark(rng), 0.4)
    return piece


def waste_bin(rng: Generator) -> Piece:
    piece, width = Piece("box"), rng.uniform(0.25, 0.4)
    finish = m.pick(rng, (m.dark(rng), m.metal(rng), m.Material(m.dyed(rng))))
    size = (width, width, rng.uniform(0.35, 0.8))
    (piece.box if rng.random() < 0.5 else piece.cone)((0, width / 2 + 0.02, 0), size, finish)
    return piece


def lockers(rng: Generator) -> Piece:
    columns, finish = int(rng.integers(3, 10)), m.Material(m.dyed(rng), gloss=0.3)
    return furniture.carcass(rng, "cabinet", (0.32 * columns, 0.35, 1.8), (columns, int(rng.integers(1, 3))), finish)


def bench(rng: Generator) -> Piece:
    piece, width = Piece("chair"), rng.uniform(1, 2)
    piece.legs(width, 0.42, 0.4, 0.04, m.metal(rng))
    piece.box((0, 0.22, 0.4), (width, 0.42, 0.06), m.pick(rng, (m.wood, m.fabric))(rng), 0.02)
    return piece


# The number of each piece on ten metres of wall.
ALONG_WALLS = {
    "corridor": {notice_board: 0.3, sign: 1.2, fittings.picture: 0.6, extinguisher: 0.2, waste_bin: 0.2, lockers: 0.1,
                 bench: 0.12, furniture.chair: 0.12, clutter.carton: 0.1, fittings.radiator: 0.15,
                 fittings.socket: 0.8},
    "open office": {furniture.sideboard: 0.5, furniture.wardrobe: 0.3, furniture.bookshelf: 0.3, notice_board: 0.2,
                    fittings.whiteboard: 0.4, fittings.picture: 0.3, waste_bin: 0.4, clutter.carton: 0.4,
                    extinguisher: 0.1, sign: 0.4, fittings.socket: 0.8},
}  # fmt: skip


def strip_light(rng: Generator, ceiling: float) -> Piece:
    """A panel, a tube or a downlight."""
    piece, glow = (
        Piece("lamp"),
        m.Material(m.hsv(m.pick(rng, (0.11, 0.58)), rng.uniform(0, 0.12), 1), glow=rng.uniform(4, 9)),
    )
    length, width, drop = m.pick(
        rng, ((0.58, 0.58, 0.01), (1.18, 0.58, 0.01), (1.18, 0.28, 0.04), (1.4, 0.1, 0.07), (0, 0, 0))
    )
    if length:
        piece.box((0, 0, ceiling - drop), (length + 0.04, width + 0.04, drop), m.white(rng))
        piece.box((0, 0, ceiling - drop - 0.01), (length, width, 0.01), glow)
    else:
        piece.cone((0, 0, ceiling - 0.01), (0.2, 0.2, 0.01), glow)
    return piece
