"""The empty room: its six faces, and the trim that runs round it."""

import numpy as np

from roombox.geometry.box import OUTWARD

from . import materials as m
from .floor_plan import FloorPlan
from .piece import Piece


def random_finishes(rng: np.random.Generator, kind: str) -> list[m.Material]:
    wall = m.wallpaper(rng) if rng.random() < 0.1 else m.paint(rng)
    if kind == "bathroom" and rng.random() < 0.5:
        wall = m.tiles(rng, 0.12, 0.4)
    walls = [wall] * 4
    if rng.random() < 0.22:
        accents = (m.wallpaper(rng), m.Material(m.dyed(rng)), m.paint(rng), m.planks(rng))
        walls[rng.integers(4)] = m.pick(rng, accents)

    tiled = rng.random() < {"bathroom": 0.9, "kitchen": 0.6}.get(kind, 0.15)
    floor = m.tiles(rng, 0.2, 0.65) if tiled else m.pick(rng, (m.planks,) * 5 + (m.carpet,) * 4 + (m.stone,))(rng)

    ceiling = m.white(rng)._replace(gloss=0)
    if kind in ("office", "corridor") and rng.random() < 0.5:
        ceiling = m.Material(ceiling.colour, m.scaled(ceiling.colour, 0.7), m.TILES, (0.6, m.pick(rng, (0.6, 1.2))))
    elif rng.random() < 0.18:
        ceiling = m.pick(rng, (m.Material(wall.colour),) * 4 + (m.planks(rng),))
    return [*walls, floor, ceiling]


def build_shell(plan: FloorPlan, kind: str, trim: m.Material, finishes: list[m.Material]) -> None:
    rng, size = plan.rng, plan.size
    faces = Piece("wall")
    for outward, name, finish in zip(OUTWARD, ["wall"] * 4 + ["floor", "ceiling"], finishes, strict=True):
        # Each slab overhangs the room, so that no point in the room is near a slab's edge.
        slab = np.where(outward != 0, 1, size + 2)
        x, y, z = size / 2 + outward * (size + 1) / 2
        faces.name = name
        faces.box((x, y, z - slab[2] / 2), (slab[0], slab[1], slab[2]), finish, 0)
    plan.rows.append(np.array(faces.rows))

    bands = []  # bottom, height, thickness, finish
    if rng.random() < 0.8:
        bands.append((0.0, rng.uniform(0.05, 0.16), 0.016, trim))
    if rng.random() < 0.3:
        height = rng.uniform(0.04, 0.14)
        bands.append((size[2] - height, height, 0.03, m.pick(rng, (trim, m.white(rng)))))
    if rng.random() < (0.4 if kind == "bathroom" else 0.14):
        height = rng.uniform(0.75, 1.25)
        lower = m.tiles(rng, 0.1, 0.3) if kind == "bathroom" else m.pick(rng, (m.paint, m.wallpaper, m.joinery))(rng)
        bands += [(0.0, height, 0.003, lower), (height, 0.04, 0.015, trim)]
    if rng.random() < 0.05:
        bands.append((size[2] - rng.uniform(0.3, 0.5), 0.035, 0.015, trim))
    for wall in range(len(plan.walls) if bands else 0):
        piece = Piece("wall")
        for bottom, height, thickness, finish in bands:
            for low, high in plan.solid_spans(wall, bottom):
                middle = plan.along(wall, (low + high) / 2)
                piece.box((middle, thickness / 2, bottom), (high - low, thickness, height), finish)
        plan.rows.append(plan.on_wall(piece, wall))

    if rng.random() < 0.06 and len(plan.walls) == 4:
        beams, finish = Piece("ceiling"), m.pick(rng, (m.white, m.wood))(rng)
        for x in np.linspace(0, size[0], rng.integers(3, 7))[1:-1]:
            beams.box((x, size[1] / 2, size[2] - 0.12), (0.14, size[1], 0.12), finish)
        plan.rows.append(np.array(beams.rows))
