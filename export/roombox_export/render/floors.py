"""Builds and furnishes a whole floor from its blueprint."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from roombox.geometry.box import FLOOR

from . import clutter, doors, fittings, workplaces
from . import materials as m
from .blueprint import Blueprint, Doorway, random_blueprint
from .cells import Cells, join_cells
from .floor import Floor, Opening, Room
from .floor_plan import FloorPlan, upright
from .lights import ceiling_lights, random_lights
from .piece import Piece, bounds
from .rooms import assemble, count, place_main_pieces, place_other_pieces
from .scene import AXES, CENTRE, HALF
from .shell import build_shell, random_finishes

MOST_ROOMS = 200
_DOOR_TOP = 2.04


class _Style(NamedTuple):
    trim: m.Material
    door: doors.DoorStyle
    finishes: list[m.Material]
    """Those of most rooms in a workplace."""
    exposure: float


def _corners(row: np.ndarray) -> np.ndarray:
    """The back of a panel that lies against a wall."""
    signs = np.array([(-1, -1, -1), (1, -1, -1), (1, -1, 1), (-1, -1, 1)])
    return row[CENTRE:HALF] + (signs * row[HALF:AXES]) @ row[AXES : AXES + 9].reshape(3, 3)


def _fit_doorway(plan: FloorPlan, style: _Style, way: Doorway, side: int, paint: m.Material, thickness: float) -> None:
    wall, width = way.walls[side], way.high - way.low
    along = plan.along(wall, (way.low + way.high) / 2)
    if not way.is_open:
        plan.add(plan.on_wall(doors.closed_door(style.door, width, way.top), wall, along))
        return
    if way.kind == "door":
        plan.rows.append(plan.on_wall(doors.casing(style.door, width, way.top), wall, along))
    if side == 0:
        name, finish = ("door", style.door.frame) if way.kind == "door" else ("wall", paint)
        plan.rows.append(plan.on_wall(doors.lining(name, finish, width, way.top, thickness), wall, along))
        if way.kind == "door":
            leaf = plan.on_wall(doors.open_leaf(plan.rng, style.door, width, way.top), wall, along)
            if plan.passable(bounds(leaf)):
                plan.add(leaf)


def _fit_outer_walls(
    plan: FloorPlan, style: _Style, kind: str, neighbours: np.ndarray, workplace: bool
) -> list[tuple[str, np.ndarray]]:
    """Windows, and closed doors that lead off the floor, where no room is behind. Returns their kinds and corners."""
    rng, reserved, fitted = plan.rng, plan.reserved, []
    plan.reserved = np.concatenate([reserved, upright(neighbours + np.array([[-0.5], [0.5]]), plan.size[2])])
    door_spacing = rng.uniform(2.2, 6) if kind == "corridor" else 45
    window_spacing = {"corridor": 30, "open office": 2.5, "bathroom": 16}.get(kind, 6)
    window = fittings.window(rng, style.trim, plan.size[2], curtained=0.05 if workplace else 0.55)
    for wall in range(len(plan.walls)):
        length = plan.wall_length(wall)
        # A corridor often ends in a door or a window.
        end = kind == "corridor" and length < 3.4
        glazed = kind == "corridor" and rng.random() < (0.3 if end else 0.08)
        for _ in range(count(rng, length / (2.5 if glazed else window_spacing) + glazed)):
            if (extent := plan.against_wall(window, wall, cornered=0)) is not None:
                fitted.append(("window", _corners(plan.rows[-1][0])))
                extent[0, 2] = max(extent[0, 2], 1.05)
        for _ in range(count(rng, 0.7 if end else length / door_spacing)):
            door = doors.closed_door(style.door, rng.uniform(0.8, 1), _DOOR_TOP)
            if plan.against_wall(door, wall, cornered=0) is not None:
                fitted.append(("door", corners := _corners(plan.rows[-1][0])))
                span = np.sort(corners[:2, 1 - plan.walls[wall].axis])
                clear = upright(plan.walls[wall].slab(span[0], span[1], 0.6, 0), _DOOR_TOP)
                reserved = np.concatenate([reserved, clear[None]])
                plan.cut_trim(wall, span[0], span[1], _DOOR_TOP)
    plan.reserved = reserved
    return fitted


def _hang_lamps(plan: FloorPlan, lamp: Piece, spacing: float) -> np.ndarray:
    """Rows of lamps through every part of the room. Returns their (x, y)."""
    places, crosswise = [], plan.rng.random() < 0.4
    for low, high in plan.footprint.rectangles():
        counts = np.maximum(1, np.rint((high - low) / (spacing, spacing)).astype(int))
        counts[high - low < 3.4] = 1
        yaw = np.pi / 2 * ((np.argmax(high - low) + crosswise) % 2)
        for index in np.ndindex(*counts):
            x, y = low + (np.array(index) + 0.5) / counts * (high - low)
            rows = lamp.placed((x, y, 0), yaw)
            if plan.holds(bounds(rows)):
                plan.add(rows)
            places.append((x, y))
    return np.array(places)


def _furnish(plan: FloorPlan, kind: str, workplace: bool) -> None:
    rng = plan.rng
    if workplace and kind in workplaces.ALONG_WALLS:
        if kind == "open office":
            workplaces.fill_open_office(plan)
        busyness = rng.uniform(0.1, 1.8) * sum(map(plan.wall_length, range(len(plan.walls)))) / 10
        for make, mean in workplaces.ALONG_WALLS[kind].items():
            for _ in range(count(rng, mean * busyness)):
                plan.against_wall(make(rng), cornered=0.1)
    else:
        place_other_pieces(plan, kind)
    cells = plan.footprint.rectangles()
    for _ in range(rng.poisson(plan.footprint.area / 45) if rng.random() < 0.5 else 0):
        x, y = rng.uniform(*m.pick(rng, list(cells)))
        plan.claim(clutter.person(rng).placed((x, y, 0), rng.uniform(0, 2 * np.pi)))


def _build_room(rng: Generator, blueprint: Blueprint, style: _Style, index: int) -> tuple[Room, list[Opening]]:
    kind, footprint, ceiling = blueprint.kinds[index], blueprint.footprints[index], blueprint.ceilings[index]
    origin = np.array([*footprint.origin, 0])
    plan = FloorPlan(rng, np.array([*footprint.size, ceiling]), footprint.moved(-footprint.origin))
    finishes = random_finishes(rng, kind)
    if blueprint.workplace and kind != "bathroom":
        finishes = style.finishes if rng.random() < 0.5 else workplaces.finishes(rng)

    doorways = []
    for way in blueprint.doorways:
        if index in way.rooms:
            side = way.rooms.index(index)
            wall = plan.walls[way.walls[side]]
            way = way._replace(low=way.low - origin[1 - wall.axis], high=way.high - origin[1 - wall.axis])
            plan.cut_doorway(way.walls[side], way.low, way.high, way.top, way.is_open)
            doorways.append((way, side, finishes[wall.face]))
    for way, side, paint in doorways:
        _fit_doorway(plan, style, way, side, paint, blueprint.thickness)
    solid = [plan.solid_spans(wall) for wall in range(len(plan.walls))]
    place_main_pieces(plan, kind)
    fitted = _fit_outer_walls(plan, style, kind, blueprint.rectangles(index) - origin[:2], blueprint.workplace)
    _furnish(plan, kind, blueprint.workplace)

    windows = [corners.mean(axis=0) for name, corners in fitted if name == "window"]
    if blueprint.workplace:
        lamps = _hang_lamps(plan, workplaces.strip_light(rng, ceiling), rng.uniform(2.2, 3.8))
    else:
        lamps = _hang_lamps(plan, fittings.ceiling_lamp(rng, ceiling), 4.5)
    if kind in ("corridor", "open office") or not footprint.filled.all():
        lighting = ceiling_lights(rng, lamps, ceiling, style.exposure)
    else:
        lighting = random_lights(rng, plan.size, windows)
    # The shell's rows come first, but its trim can be cut only once every door is known.
    contents, plan.rows = plan.rows, []
    build_shell(plan, kind, style.trim, finishes)
    shell_parts = sum(map(len, plan.rows))
    plan.rows += contents
    scene = assemble(plan, kind, shell_parts, *lighting)

    walls = [
        wall.slab(*span, 0, blueprint.thickness) for number, wall in enumerate(plan.walls) for span in solid[number]
    ]
    obstacles = np.concatenate([plan.obstacles, upright(np.array(walls), ceiling)]) + origin
    gloss = finishes[FLOOR].gloss
    shine = gloss * rng.uniform(0.03, 0.16) if gloss > 0.18 else 0.0
    openings = [Opening(name, corners + origin, (index,), False) for name, corners in fitted]
    return Room(kind, footprint.outline, ceiling, scene, origin, obstacles, shine), openings


def _opening(blueprint: Blueprint, way: Doorway) -> Opening:
    start, stop = blueprint.wall(way).slab(way.low, way.high, 0, 0)
    corners = np.array([(*start, 0), (*stop, 0), (*stop, way.top), (*start, way.top)])
    return Opening(way.kind, corners, way.rooms, way.is_open)


def _cells(blueprint: Blueprint) -> Cells:
    owners: list[int] = []
    boxes, lintel_sides = [], {}
    for room, footprint in enumerate(blueprint.footprints):
        boxes += list(upright(footprint.rectangles(), blueprint.ceilings[room]))
        owners += [room] * (len(boxes) - len(owners))
    for way in blueprint.doorways:
        if way.is_open:
            wall = blueprint.wall(way)
            lintel_sides[len(boxes)] = (wall.face + 2) % 4
            boxes.append(upright(wall.slab(way.low, way.high, 0, blueprint.thickness), way.top))
            owners.append(way.rooms[0])
    return join_cells(np.array(boxes), owners, lintel_sides)


def random_floor(rng: Generator, rooms: int | None = None) -> Floor:
    """A home or a workplace, furnished and lit, of 3 to 6 rooms by default. Open doorways lead to every room."""
    if rooms is not None and not 1 <= rooms <= MOST_ROOMS:
        raise ValueError(f"rooms must be from 1 to {MOST_ROOMS}, not {rooms}")
    blueprint = random_blueprint(rng, int(rng.integers(3, 7)) if rooms is None else rooms)
    trim = m.pick(rng, (m.white, m.white, m.wood, m.dark if blueprint.workplace else m.white))(rng)
    door = doors.random_door_style(rng, trim, blueprint.workplace)
    style = _Style(trim, door, workplaces.finishes(rng), rng.uniform(0.55, 1.05))
    built = [_build_room(rng, blueprint, style, index) for index in range(len(blueprint.kinds))]
    openings = [_opening(blueprint, way) for way in blueprint.doorways]
    openings += [opening for _, fitted in built for opening in fitted]
    return Floor(tuple(room for room, _ in built), tuple(openings), blueprint.thickness, _cells(blueprint))
