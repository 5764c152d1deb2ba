"""Doors that lead somewhere, built as pieces against a wall. All those of a floor share one style."""

import math
from typing import NamedTuple

from numpy.random import Generator

from . import fittings
from . import materials as m
from .piece import Piece

_LINING = 0.015


class DoorStyle(NamedTuple):
    frame: m.Material
    bar: float
    finish: m.Material
    handle: m.Material
    panelled: bool
    glazing: tuple[float, float] | None
    """The width and height of a pane in the leaf, as shares of the leaf's."""
    kick_plate: bool


def random_door_style(rng: Generator, trim: m.Material, workplace: bool) -> DoorStyle:
    if not workplace:
        return DoorStyle(
            trim, 0.07, m.pick(rng, (trim, trim, m.wood(rng))), m.metal(rng), rng.random() < 0.6, None, False
        )
    painted = m.Material(m.dyed(rng), gloss=0.2)
    finish = m.pick(rng, (m.wood(rng), m.wood(rng), m.white(rng), painted))
    frame = m.pick(rng, (trim, finish, m.metal(rng), m.dark(rng), m.white(rng)))
    glazing = m.pick(rng, (None, None, None, (0.16, 0.4), (0.6, 0.35)))
    return DoorStyle(frame, rng.uniform(0.04, 0.09), finish, m.metal(rng), False, glazing, rng.random() < 0.3)


def _leaf(style: DoorStyle, width: float, top: float) -> Piece:
    """Hinged at x = 0."""
    leaf = Piece("door")
    leaf.box((width / 2, 0, 0.012), (width, 0.036, top - 0.02), style.finish)
    leaf.box((width - 0.1, 0, 1), (0.12, 0.11, 0.025), style.handle)
    if style.panelled:
        fittings.door_panels(leaf, width, 0.046, style.finish)
    if style.glazing:
        across, up = style.glazing
        glass = m.Material((0.42, 0.42, 0.38), mottle=0.5, gloss=0.8)
        leaf.box(((0.8 - across / 2) * width, 0, 1.1), (across * width, 0.04, up * top), glass)
    if style.kick_plate:
        leaf.box((width / 2, 0, 0.02), (width - 0.04, 0.04, 0.22), style.handle)
    return leaf


def casing(style: DoorStyle, width: float, top: float) -> Piece:
    piece = Piece("door")
    fittings.frame(piece, (width + 2 * style.bar, top + style.bar), 0, style.bar, style.frame)
    return piece


def lining(name: str, finish: m.Material, width: float, top: float, thickness: float) -> Piece:
    """Covers the jambs and the underside of the lintel."""
    piece = Piece(name)
    for side in (-1, 1):
        piece.box((side * width / 2, -thickness / 2, 0), (_LINING, thickness, top), finish, 0)
    piece.box((0, -thickness / 2, top - _LINING / 2), (width, thickness, _LINING), finish, 0)
    return piece


def closed_door(style: DoorStyle, width: float, top: float) -> Piece:
    """Its first row covers the doorway exactly."""
    piece = Piece("door")
    piece.box((0, 0.002, 0), (width, 0.004, top), m.Material((0.08, 0.08, 0.08)))
    piece.add(casing(style, width, top), (0, 0, 0))
    piece.add(_leaf(style, width - 0.012, top), (0.006 - width / 2, 0, 0))
    return piece


def open_leaf(rng: Generator, style: DoorStyle, width: float, top: float) -> Piece:
    piece, side, swing = Piece("door"), m.pick(rng, (-1, 1)), math.radians(rng.uniform(88, 101))
    piece.add(_leaf(style, width, top), (side * (width / 2 + 0.02), 0.04, 0), swing if side < 0 else math.pi - swing)
    return piece
