"""What each kind of room holds."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from . import clutter, fittings, furniture, plumbing
from . import materials as m
from .floor_plan import FloorPlan
from .lights import random_lights
from .piece import Piece, bounds
from .scene import AXES, ELLIPSOID, HALF, SHAPE, Scene
from .shell import build_shell, random_finishes

# Share of all rooms, then the ranges of length and width.
KINDS = {
    "bedroom": (0.25, (3.2, 6), (3, 4.8)),
    "living room": (0.2, (4, 8), (3.2, 6)),
    "kitchen": (0.1, (3, 6), (2.5, 4.5)),
    "dining room": (0.08, (3.8, 7), (3.3, 5)),
    "office": (0.12, (3, 9), (2.8, 6.5)),
    "bathroom": (0.07, (2.4, 4), (1.9, 3)),
    "corridor": (0.06, (4, 12), (1.3, 2.4)),
    "bare": (0.12, (2.8, 8), (2.4, 6)),
}
# Each maker with the number of its pieces that a room holds on average.
_ALONG_WALLS: dict[str, dict[Callable[[Generator], Piece], float]] = {
    "bedroom": {furniture.dresser: 0.9, furniture.wardrobe: 0.6, furniture.desk: 0.3, furniture.armchair: 0.3,
                furniture.tv_stand: 0.2, furniture.bookshelf: 0.25, furniture.chair: 0.3, clutter.laundry: 0.3,
                clutter.floor_lamp: 0.2, fittings.mirror: 0.4, fittings.coats: 0.2, fittings.picture: 2.2},
    "living room": {furniture.sofa: 1.5, furniture.tv_stand: 0.8, furniture.armchair: 0.8, furniture.bookshelf: 0.8,
                    furniture.sideboard: 0.5, furniture.low_table: 0.6, clutter.floor_lamp: 0.8,
                    fittings.mirror: 0.2, fittings.shelves: 0.3, fittings.picture: 3},
    "kitchen": {plumbing.fridge: 1, furniture.chair: 0.4, fittings.shelves: 0.5, fittings.towel: 0.3,
                fittings.picture: 0.6},
    "dining room": {furniture.sideboard: 1.2, furniture.wardrobe: 0.3, furniture.chair: 0.8, clutter.floor_lamp: 0.3,
                    fittings.mirror: 0.3, fittings.shelves: 0.3, fittings.picture: 2.5},
    "office": {furniture.desk: 2.3, fittings.whiteboard: 0.8, furniture.bookshelf: 1.3, furniture.sideboard: 0.7,
               furniture.wardrobe: 0.4, furniture.chair: 1, clutter.carton: 1, fittings.shelves: 0.6,
               fittings.picture: 1},
    "bathroom": {plumbing.toilet: 1, plumbing.washstand: 1, fittings.mirror: 1, fittings.towel: 1.8,
                 fittings.shelves: 0.2},
    "corridor": {fittings.coats: 0.5, furniture.sideboard: 0.3, fittings.mirror: 0.3, fittings.picture: 2},
    "bare": {clutter.carton: 0.3, furniture.chair: 0.15, fittings.picture: 0.2},
}  # fmt: skip
_MAX_OCCLUDERS = 48


def count(rng: Generator, mean: float) -> int:
    return int(mean + rng.random())


def place_main_pieces(plan: FloorPlan, kind: str) -> None:
    """These go first, while there is still space for them."""
    rng = plan.rng
    if kind == "bedroom":
        bed, stand = furniture.bed(rng), furniture.night_stand(rng)
        reach = bounds(np.array(bed.rows))[1, 0] + 0.29
        for side in (-1, 1):
            if rng.random() < 0.7:
                bed.add(stand, (side * reach, 0, 0))
        plan.against_wall(bed, cornered=0.2)
    elif kind == "kitchen":
        finish, top, first = m.joinery(rng), m.stone(rng), int(rng.integers(4))
        for turn in range(rng.integers(1, 4)):
            wall = (first + turn) % len(plan.walls)
            width = max(1, (plan.wall_length(wall) - (0.7 if turn else 0.05)) * min(1, rng.uniform(0.5, 1.2)))
            plan.against_wall(plumbing.kitchen_run(rng, width, finish, top), wall, cornered=1)
    elif kind == "bathroom" and rng.random() < 0.8:
        plan.against_wall(plumbing.bathtub(rng), cornered=1)
    elif kind == "dining room":
        plan.in_the_open(furniture.dining_set(rng))


def _place_loose_pieces(plan: FloorPlan, kind: str) -> None:
    rng = plan.rng
    if kind == "living room":
        plan.in_the_open(furniture.low_table(rng))
        if rng.random() < 0.5:
            plan.in_the_open(m.pick(rng, (furniture.armchair, furniture.sofa))(rng), m.pick(rng, (0.02, 0.5)))
    if kind in ("living room", "kitchen", "office") and rng.random() < 0.4:
        plan.in_the_open(furniture.dining_set(rng))
    for make in (clutter.bag, clutter.carton):
        if rng.random() < 0.3:
            plan.against_wall(make(rng))
    if rng.random() < 0.07:
        plan.in_the_open(clutter.person(rng), 1)
    if rng.random() < 0.45:
        width, depth = rng.uniform(0.25, 0.65, 2) * plan.size[:2]
        x, y = rng.uniform(0.35, 0.65, 2) * plan.size[:2]
        rug = furniture.rug(rng, width, depth).placed((x, y, 0), 0)
        if plan.holds(bounds(rug)):
            plan.rows.append(rug)


def place_other_pieces(plan: FloorPlan, kind: str) -> None:
    rng = plan.rng
    crowding = rng.uniform(0.9, 2) if kind != "bathroom" else 1
    for make, mean in {**_ALONG_WALLS[kind], fittings.radiator: 0.25, fittings.socket: 1.5}.items():
        for _ in range(count(rng, mean * crowding)):
            plan.against_wall(make(rng), cornered=0.3 if make.__module__ != fittings.__name__ else 0)
    if kind != "bare":
        _place_loose_pieces(plan, kind)


def largest_parts(primitives: np.ndarray) -> np.ndarray:
    """The largest parts, as boxes. Panels that lie flat on something shade nothing."""
    sides = np.sort(primitives[:, HALF:AXES], axis=1)
    area = sides[:, 1] * sides[:, 2] * (sides[:, 0] > 0.016) * (primitives[:, SHAPE] != ELLIPSOID)
    largest = np.argsort(-area, kind="stable")[:_MAX_OCCLUDERS]
    return primitives[largest[area[largest] > 0.02]]


def random_scene(rng: Generator) -> Scene:
    """A furnished and lit room of a random kind."""
    kind = str(rng.choice(list(KINDS), p=[share for share, _, _ in KINDS.values()]))
    _, lengths, widths = KINDS[kind]
    ceiling = 2.3 + 1.2 * rng.random() ** 2
    return _furnish(rng, kind, np.array([*rng.permutation([rng.uniform(*lengths), rng.uniform(*widths)]), ceiling]))


def random_hallway(rng: Generator) -> Scene:
    """A corridor along x, as long as those of offices and schools."""
    return _furnish(rng, "corridor", np.array([rng.triangular(4, 8, 35), rng.uniform(1, 3.2), rng.uniform(2.3, 3.3)]))


def _furnish(rng: Generator, kind: str, size: np.ndarray) -> Scene:
    ceiling = size[2]
    plan, trim = FloorPlan(rng, size), m.pick(rng, (m.white, m.white, m.white, m.wood))(rng)
    build_shell(plan, kind, trim, random_finishes(rng, kind))
    shell_parts = sum(map(len, plan.rows))

    place_main_pieces(plan, kind)
    for _ in range(count(rng, {"corridor": max(4, size.max() / 3), "bare": 0.9}.get(kind, 1.3))):
        plan.against_wall(fittings.door(rng, trim))
    windows = []
    for _ in range(count(rng, {"corridor": 0.3, "bathroom": 0.5, "bare": 0.9}.get(kind, 1.5))):
        piece = fittings.window(rng, trim, ceiling)
        if (extent := plan.against_wall(piece, cornered=0)) is not None:
            windows.append(extent.mean(axis=0))
            # Low furniture may stand under a window, curtains or not.
            extent[0, 2] = max(extent[0, 2], 1.05)
    place_other_pieces(plan, kind)
    if rng.random() < 0.65:
        lamp = fittings.ceiling_lamp(rng, ceiling)
        for share in (0.5,) if size.max() < 6 else (0.25, 0.75):
            x, y, _ = size * np.where(size == size.max(), share, 0.5)
            plan.add(lamp.placed((x, y, 0), 0))
    return assemble(plan, kind, shell_parts, *random_lights(rng, size, windows))


def assemble(plan: FloorPlan, kind: str, shell_parts: int, lights: np.ndarray, ambient: np.ndarray) -> Scene:
    """The plan's first `shell_parts` primitives cast no shadows."""
    primitives, walls = np.concatenate(plan.rows), np.array(plan.walls, dtype=float)
    occluders, corner_shade = largest_parts(primitives[shell_parts:]), plan.rng.uniform(0.05, 0.35)
    return Scene(plan.size, kind, walls, primitives, occluders, plan.obstacles, lights, ambient, corner_shade)
