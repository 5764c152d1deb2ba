"""The 11 LSUN layout types: which faces show, and which corners their edges join."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property


class Region(IntEnum):
    """A face's label in a mask. One wall is MIDDLE; two are MIDDLE and RIGHT, as in the LSUN toolkit."""

    FLOOR = 1
    MIDDLE = 2
    RIGHT = 3
    LEFT = 4
    CEILING = 5


WALLS_LEFT_TO_RIGHT = {
    1: (Region.MIDDLE,),
    2: (Region.MIDDLE, Region.RIGHT),
    3: (Region.LEFT, Region.MIDDLE, Region.RIGHT),
}


@dataclass(frozen=True)
class Topology:
    type: int
    joins: dict[tuple[Region, Region], tuple[int, int]]
    """Two faces -> the corners that their edge runs from and to, with the first face on its right."""

    @cached_property
    def regions(self) -> frozenset[Region]:
        return frozenset(region for pair in self.joins for region in pair)

    @cached_property
    def corner_count(self) -> int:
        return 1 + max(max(join) for join in self.joins.values())


_F, _M, _R, _L, _C = Region
# Floor edges run rightward, wall edges downward and ceiling edges leftward.
_JOINS = [
    {
        **{(_F, _L): (3, 2), (_F, _M): (2, 4), (_F, _R): (4, 5)},
        **{(_L, _M): (0, 2), (_M, _R): (6, 4)},
        **{(_C, _L): (0, 1), (_C, _M): (6, 0), (_C, _R): (7, 6)},
    },
    {(_F, _L): (2, 0), (_F, _M): (0, 3), (_F, _R): (3, 5), (_L, _M): (1, 0), (_M, _R): (4, 3)},
    {(_C, _L): (0, 1), (_C, _M): (3, 0), (_C, _R): (4, 3), (_L, _M): (0, 2), (_M, _R): (3, 5)},
    {(_C, _M): (0, 1), (_C, _R): (3, 0), (_M, _R): (0, 2)},
    {(_F, _M): (1, 0), (_F, _R): (0, 3), (_M, _R): (2, 0)},
    {(_C, _M): (0, 1), (_C, _R): (2, 0), (_M, _R): (0, 3), (_F, _M): (4, 3), (_F, _R): (3, 5)},
    {(_C, _M): (1, 0), (_F, _M): (2, 3)},
    {(_L, _M): (0, 1), (_M, _R): (2, 3)},
    {(_C, _M): (1, 0)},
    {(_F, _M): (0, 1)},
    {(_M, _R): (0, 1)},
]
TOPOLOGIES = tuple(Topology(number, joins) for number, joins in enumerate(_JOINS))
_BY_REGIONS = {topology.regions: topology for topology in TOPOLOGIES}


def topology_with(regions: Collection[Region]) -> Topology | None:
    """The type that shows exactly these faces, if there is one."""
    return _BY_REGIONS.get(frozenset(regions))


def name_regions(faces: Collection[int]) -> dict[int, Region]:
    """Mask labels for the faces of a box (see `box.py`) that show, at most three of them walls."""
    walls = [wall for wall in range(4) if wall in faces]
    if len(walls) == 2 and walls[1] - walls[0] == 2:
        raise ValueError("opposite walls need the wall between them")
    names = {face: region for face, region in ((4, Region.FLOOR), (5, Region.CEILING)) if face in faces}
    if walls:
        leftmost = next(wall for wall in walls if (wall + 1) % 4 not in walls)
        names |= {(leftmost - step) % 4: region for step, region in enumerate(WALLS_LEFT_TO_RIGHT[len(walls)])}
    return names
