"""Lays rooms against one another, and decides where doorways join them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from . import materials as m
from .outlines import Footprint, Wall, corridor_footprint, overlapping, room_footprint
from .rooms import KINDS

_HOME = ("bedroom",) * 4 + (
    "living room",
    "kitchen",
    "kitchen",
    "dining room",
    "office",
    "bathroom",
    "bathroom",
    "bare",
)
_WORKPLACE = ("office",) * 5 + ("open office",) * 3 + ("dining room", "kitchen", "bathroom", "living room", "bare")
# How readily other rooms are entered from each kind.
_THOROUGHFARES = {"corridor": 12, "open office": 3, "living room": 2, "bathroom": 0.02, "bedroom": 0.3}
_CORNER_MARGIN = 0.25
_SHARED_WALL, _NARROWEST_SHARED_WALL = 1.6, 1.15
_TOLERANCE = 1e-6


class Doorway(NamedTuple):
    kind: str
    """Either "door" or "passage"."""
    rooms: tuple[int, int]
    """A door's leaf swings into the first."""
    walls: tuple[int, int]
    """Which wall of each room it is in."""
    low: float
    high: float
    top: float
    is_open: bool


@dataclass
class Blueprint:
    workplace: bool
    thickness: float
    kinds: list[str] = field(default_factory=list)
    footprints: list[Footprint] = field(default_factory=list)
    ceilings: list[float] = field(default_factory=list)
    doorways: list[Doorway] = field(default_factory=list)

    def rectangles(self, without: int = -1) -> np.ndarray:
        others = [shape.rectangles() for room, shape in enumerate(self.footprints) if room != without]
        return np.concatenate([np.empty((0, 2, 2)), *others])

    def wall(self, doorway: Doorway, side: int = 0) -> Wall:
        return self.footprints[doorway.rooms[side]].walls[doorway.walls[side]]


def _footprint(rng: Generator, kind: str, workplace: bool) -> Footprint:
    if kind == "corridor":
        return corridor_footprint(rng, *((30, 2.9) if workplace else (8, 1.7)))
    lengths, widths = ((7, 16), (6, 11)) if kind == "open office" else KINDS[kind][1:]
    return room_footprint(rng, rng.uniform(*lengths), rng.uniform(*widths))


def _beside(rng: Generator, plan: Blueprint, taken: np.ndarray, shape: Footprint, wall: Wall) -> Footprint | None:
    """The shape moved behind a wall, flush with the wall's end or with a neighbour where it can be."""
    own = m.pick(rng, [other for other in shape.walls if other.face == (wall.face + 2) % 4])
    if min(own.high - own.low, wall.high - wall.low) < _NARROWEST_SHARED_WALL:
        return None
    shared = min(_SHARED_WALL, own.high - own.low, wall.high - wall.low) - _TOLERANCE
    first, last = wall.low + shared - own.high, wall.high - shared - own.low
    near = taken[overlapping(taken, wall.slab(wall.low, wall.high, -plan.thickness, 1))][..., 1 - wall.axis]
    flush = [wall.low - own.low, wall.high - own.high]
    flush += [*(near[:, 1] + plan.thickness - own.low), *(near[:, 0] - plan.thickness - own.high)]
    across = wall.position + wall.outward * plan.thickness - own.position
    gap = (plan.thickness - _TOLERANCE) * np.array([[-1], [1]])
    for along in [*rng.permutation(flush)[:4], round(rng.uniform(first, last), 2)]:
        moved = shape.moved(np.array([across, along][:: -1 if wall.axis else 1]))
        if first <= along <= last and not any(overlapping(taken, cell + gap).any() for cell in moved.rectangles()):
            return moved
    return None


def _doorway(rng: Generator, plan: Blueprint, rooms: tuple[int, int], is_open: bool) -> Doorway | None:
    """A doorway through a wall that the two rooms share, if there is one."""
    kinds = {plan.kinds[room] for room in rooms}
    for index, wall in enumerate(plan.footprints[rooms[0]].walls):
        for other_index, other in enumerate(plan.footprints[rooms[1]].walls):
            apart = (other.position - wall.position) * wall.outward
            if other.face != (wall.face + 2) % 4 or abs(apart - plan.thickness) > _TOLERANCE:
                continue
            low, high = max(wall.low, other.low), min(wall.high, other.high)
            if high - low < _NARROWEST_SHARED_WALL:
                continue
            public = is_open and not kinds & {"bathroom", "bedroom", "office"}
            if high - low < 0.95 + 2 * _CORNER_MARGIN and not (public or (is_open and kinds == {"corridor"})):
                continue
            if high - low < 0.95 + 2 * _CORNER_MARGIN or (public and rng.random() < 0.5):
                kind, margin, width = "passage", 0.1, min(rng.uniform(1.1, 2.8), high - low - 0.2)
                top = rng.uniform(2.05, min(plan.ceilings[room] for room in rooms) - 0.15)
            else:
                kind, margin, width, top = "door", _CORNER_MARGIN, rng.uniform(0.82, 0.95), 2.04
            start = low + margin + (high - low - 2 * margin - width) * m.pick(rng, (0, 1, rng.random(), rng.random()))
            return Doorway(kind, rooms, (index, other_index), start, start + width, top, is_open)
    return None


def _is_clear(plan: Blueprint, doorway: Doorway) -> bool:
    """Whether it keeps away from other doorways, so that no leaf swings across one."""

    def reach(way: Doorway) -> np.ndarray:
        return plan.wall(way).slab(way.low - 0.2, way.high + 0.2, 1.1, plan.thickness + 0.3)

    return not plan.doorways or not overlapping(np.array(list(map(reach, plan.doorways))), reach(doorway)).any()


def _add_room(rng: Generator, plan: Blueprint, kind: str, ceiling: float) -> None:
    """Join it to an earlier room by an open doorway, so that every room can be reached."""
    room, taken = len(plan.kinds), plan.rectangles()
    walls = [(parent, wall) for parent, shape in enumerate(plan.footprints) for wall in shape.walls]
    weights = np.array([_THOROUGHFARES.get(plan.kinds[parent], 1) * (wall.high - wall.low) for parent, wall in walls])
    plan.kinds.append(kind)
    plan.ceilings.append(ceiling)
    while True:
        shape = _footprint(rng, kind, plan.workplace)
        if room == 0:
            plan.footprints.append(shape)
            return
        parent, wall = walls[rng.choice(len(walls), p=weights / weights.sum())]
        if (placed := _beside(rng, plan, taken, shape, wall)) is not None:
            plan.footprints.append(placed)
            doorway = _doorway(rng, plan, (parent, room) if kind == "corridor" else (room, parent), True)
            if doorway is not None and _is_clear(plan, doorway):
                plan.doorways.append(doorway)
                return
            plan.footprints.pop()


def random_blueprint(rng: Generator, rooms: int) -> Blueprint:
    workplace = rng.random() < 0.6 or rooms > 12
    plan = Blueprint(workplace, round(rng.uniform(0.1, 0.24), 2))
    ceiling = 2.35 + (1.1 if workplace else 0.8) * rng.random() ** 2
    for room in range(rooms):
        kind = m.pick(rng, _WORKPLACE if workplace else _HOME)
        if room == 0:
            hub = "open office" if workplace else "living room"
            kind = "corridor" if rng.random() < (0.85 if workplace else 0.55) else hub
        elif room % 7 == 6 or (workplace and room == 3 and rng.random() < 0.25):
            kind = "corridor"
        _add_room(rng, plan, kind, ceiling + (rng.uniform(0, 0.5) if rng.random() < 0.25 else 0))
    joined = {frozenset(doorway.rooms) for doorway in plan.doorways}
    extents = np.array([[shape.origin - 0.2, shape.origin + shape.size + 0.2] for shape in plan.footprints])
    for room in range(rooms):
        for other in np.flatnonzero(overlapping(extents[:room], extents[room])).tolist():
            if frozenset((room, other)) not in joined and rng.random() < 0.45:
                pair = (other, room) if plan.kinds[room] == "corridor" else (room, other)
                doorway = _doorway(rng, plan, pair, rng.random() < 0.5)
                if doorway is not None and _is_clear(plan, doorway):
                    plan.doorways.append(doorway)
    return plan
