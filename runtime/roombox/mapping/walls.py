"""Any number of walls, from all that the keyframes saw of them and saw through them."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from roombox.geometry.box import FLOOR, OUTWARD
from roombox.mapping.clusters import Cluster, clusters
from roombox.mapping.observations import Sensor
from roombox.settings import Settings

_BIN = 0.2
_CONTRARY = np.array([0.3, 0.6, 0.8, 0.6, 0.3])
"""What a sight line counts against the bins round its crossing, as a share of its observation's weight."""
_WALKED = 5.0
_ALCOVE = 0.8
"""A measured plane that stands farther than this before a wall is a partition, and a wall in its own right."""
_MEASURED_RIVAL, _GUESSED_RIVAL = 0.25, 0.8
"""The share of the first one's support that a second wall facing the same way needs: more if only edges show it."""


@dataclass(frozen=True)
class Wall:
    face: int
    """Its row of OUTWARD."""
    offset: float
    """Along that direction."""
    sigma: float
    low: float
    high: float
    """What was seen of it, along the other level axis."""
    support: float
    measured: bool
    """By depth or points, and not only by edges."""
    seen_from: float = -np.inf
    """The camera's usual offset when it saw the wall."""
    open_low: float = -np.inf
    open_high: float = np.inf
    """Where, past each end, something was first seen through its plane."""
    number: int = 0
    """Among all the walls that have faced this way. It stays with the wall."""

    @property
    def along(self) -> int:
        return 1 - self.face % 2


class Placed(NamedTuple):
    """N observations in the map's frame."""

    rows: np.ndarray
    eyes: np.ndarray
    """N x 3."""
    points: np.ndarray
    """N x 3 x 3: each patch's middle and ends."""
    offsets: np.ndarray
    sigmas: np.ndarray


def fit_walls(placed: Placed, path: np.ndarray, before: list[Wall], settings: Settings) -> list[Wall]:
    """`path` is M x 2 x 3: steps that the camera took. A wall that was there `before` keeps its number."""
    rows = placed.rows
    starts = np.concatenate([placed.eyes.repeat(3, axis=0), path[:, 0]])
    ends = np.concatenate([placed.points.reshape(-1, 3), path[:, 1]])
    # A guess behind furniture says little against a wall, and a ceiling may be seen over a partition.
    trust = rows["weight"] * np.minimum(settings.visible_edge_sigma * 1.5 / rows["sigma"], 1) * (rows["face"] <= FLOOR)
    weights = np.concatenate([trust.repeat(3), np.full(len(path), _WALKED)])
    doubts = np.concatenate([rows["sigma"].repeat(3), np.zeros(len(path))])
    candidates: list[tuple[int, Cluster]] = []
    for face in range(FLOOR):
        own = np.flatnonzero(rows["face"] == face)
        readings = placed.offsets[own], placed.sigmas[own], rows["weight"][own]
        for cluster in islice(clusters(*readings, settings.wall_separation, rows["sensor"][own]), 8):
            if cluster.support > settings.wall_support / 3:
                candidates.append((face, cluster._replace(members=own[cluster.members])))
    walls: list[Wall] = []
    unmatched = list(before)
    for face, cluster in sorted(candidates, key=lambda candidate: -candidate[1].support / candidate[1].sigma ** 0.5):
        members = cluster.members
        for wall in walls:
            # What shows through a wall, by a door or a window, is not of this room.
            beyond, place = _crossings(wall, placed.eyes[members], placed.points[members, 0], rows["sigma"][members])
            beyond &= placed.eyes[members] @ OUTWARD[wall.face] < wall.offset
            members = members[~(beyond & (place > wall.low) & (place < wall.high))]
        gate = settings.wall_separation + 2 * cluster.sigma
        known = [
            wall for wall in unmatched if wall.face == face and abs(wall.offset - cluster.centre) < gate + wall.sigma
        ]
        needed = settings.wall_support / (3 if known else 1)
        if rows["weight"][members].sum() < needed:
            continue
        measured = rows["weight"][members][rows["sensor"][members] <= Sensor.POINTS].sum() >= needed
        seen_from = float(np.median(placed.eyes[members] @ OUTWARD[face]))
        sigma = np.hypot(cluster.sigma, _ambiguity(cluster, [other for side, other in candidates if side == face]))
        wall = Wall(face, cluster.centre, float(sigma), 0, 0, 0, bool(measured), seen_from, number=-1)
        beyond, place = _crossings(wall, starts, ends, doubts)
        wall = _extent(
            wall, placed.points[members, 1:, wall.along], rows["weight"][members], place[beyond], weights[beyond]
        )
        rivals = [other for other in walls if other.face == face]
        # Two that were seen from either side of one of them may be in different spaces, as in parallel corridors.
        beside = [other for other in rivals if max(other.seen_from, seen_from) < min(other.offset, wall.offset)]
        if any(_hides(other, wall) for other in beside):
            continue
        if rivals:
            needed *= _rival_support(wall, max(other.support for other in rivals), bool(beside))
        if wall.support >= needed:
            if known:
                old = min(known, key=lambda other: abs(other.offset - cluster.centre))
                unmatched.remove(old)
                wall = replace(wall, number=old.number)
            walls.append(wall)
    return walls


def _rival_support(wall: Wall, strongest: float, beside: bool) -> float:
    """How many times the usual support a further wall that faces the same way needs. A corner must earn its place."""
    if wall.measured or not beside:
        return float(np.clip(_MEASURED_RIVAL * strongest, 2, 6))
    return max(4, _GUESSED_RIVAL * strongest)


def _ambiguity(cluster: Cluster, parallel: list[Cluster]) -> float:
    """A row of cupboards and the wall behind them are hard to tell apart, so each casts doubt on the other."""
    near = [other for other in parallel if abs(other.centre - cluster.centre) < _ALCOVE]
    shares = [(other.centre - cluster.centre) ** 2 * other.support for other in near]
    return float(np.sqrt(sum(shares) / sum(other.support for other in near)))


def _hides(wall: Wall, weaker: Wall) -> bool:
    """Whether a parallel wall is only another reading of this one, or something in or just before it."""
    apart = abs(wall.offset - weaker.offset)
    low, high = (wall.low, wall.high) if weaker.measured and apart > _ALCOVE else (wall.open_low, wall.open_high)
    overlap = min(high, weaker.high) - max(low, weaker.low)
    if weaker.measured and weaker.offset < wall.offset - _ALCOVE:
        return False
    return overlap > 0.5 * (weaker.high - weaker.low)


def _crossings(wall: Wall, starts: np.ndarray, ends: np.ndarray, doubts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which sight lines go well beyond the wall's plane, from either side, and where along it they cross."""
    near, far = starts @ OUTWARD[wall.face] - wall.offset, ends @ OUTWARD[wall.face] - wall.offset
    side = np.where(near < 0, 1, -1)
    near, far = side * near, side * far
    margin = np.where(doubts > 0, 0.2 + 2 * doubts * (far - near) + wall.sigma, 0)
    share = -near / np.maximum(far - near, 1e-9)
    return far > margin, starts[:, wall.along] + share * (ends - starts)[:, wall.along]


def _extent(wall: Wall, spans: np.ndarray, weights: np.ndarray, crossings: np.ndarray, contrary: np.ndarray) -> Wall:
    """The stretch along which the votes for the wall most outweigh those against it."""
    spans = np.sort(spans, axis=1)
    origin, end = spans.min(), spans.max()
    count = int((end - origin) / _BIN) + 1
    first, last = ((spans - origin) / _BIN).astype(int).T
    votes = (np.bincount(first, weights, count + 1) - np.bincount(last + 1, weights, count + 1)).cumsum()[:-1]
    bins = np.floor((crossings - origin) / _BIN).astype(int)
    near = (bins >= 0) & (bins < count)
    against = np.convolve(np.bincount(bins[near], contrary[near], count), _CONTRARY)[2:-2]
    # A share, so that a doorway that was looked through often counts for no more than its width.
    net = (votes - against) / (votes + against + 1) - 0.05
    sums = np.concatenate([[0], net.cumsum()])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    if not stop:
        return wall
    start = int(sums[:stop].argmin())
    low, high = origin + start * _BIN, min(origin + stop * _BIN, end)
    peak = (votes - against)[start:stop].max()
    # Views of different stretches add up too, though less than views that confirm one another.
    support = max(peak, 0.5 * weights[(last >= start) & (first < stop)].sum() * min(2 * net[start:stop].mean(), 1))
    limits = []
    for sign, edge in ((-1, low), (1, high)):
        gaps = sign * (crossings - edge)
        order = np.flatnonzero(gaps > -_BIN)[np.argsort(gaps[gaps > -_BIN])]
        through = order[contrary[order].cumsum() > min(2 + 0.1 * support, 0.9 * _WALKED)]
        limits.append(crossings[through[0]] if len(through) else sign * np.inf)
    return replace(wall, low=low, high=high, support=support, open_low=limits[0], open_high=limits[1])


def joined(wall: Wall, walls: list[Wall]) -> tuple[list[float], list[bool]]:
    """Its low and high ends, taken on or back to the walls that it meets; and whether it was seen to meet them."""
    ends, met = [wall.low, wall.high], [False, False]
    corner = wall.offset * OUTWARD[wall.face].sum()
    for side, sign, limit in ((0, -1, wall.open_low), (1, 1, wall.open_high)):
        across = [other for other in walls if OUTWARD[other.face, wall.along] == sign]
        end, options = sign * ends[side], []
        for other in across:
            slack = 0.3 + 2 * (wall.sigma + other.sigma)
            # Across what was not seen, walls run on until they meet, unless something showed there.
            gap = max(other.low - corner, corner - other.high, 0)
            clear = other.open_low - slack < corner < other.open_high + slack
            seen = gap < slack and abs(other.offset - end) < slack
            if other.offset < end:
                meets = clear and _outermost(other, walls)
            else:
                near = gap < slack + _ALCOVE and (other.offset - end < slack + _ALCOVE or _outermost(wall, walls))
                outer = _outermost(wall, walls) and _outermost(other, walls)
                meets = clear and other.offset < sign * limit + slack and (near or outer)
            if (meets or seen) and other.offset > sign * ends[1 - side] + 0.1:
                options.append((abs(other.offset - end), other.offset, seen))
        if options:
            _, offset, met[side] = min(options)
            ends[side] = sign * offset
    return ends, met


def _outermost(wall: Wall, walls: list[Wall]) -> bool:
    return all(other.offset <= wall.offset for other in walls if other.face == wall.face)
