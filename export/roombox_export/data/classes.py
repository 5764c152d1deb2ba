"""Partial labels. Each names a set of SUN RGB-D's 37 classes: 0 is any, 1 to 37 are one each, and groups follow."""

import numpy as np

from roombox.engines.maps import Surface
from roombox_export.render.classes import CLASSES

_SURFACE_OF = {
    "floor": Surface.FLOOR,
    "floor mat": Surface.FLOOR,
    "wall": Surface.WALL,
    "ceiling": Surface.CEILING,
    "door": Surface.DOOR,
    "window": Surface.WINDOW,
    "blinds": Surface.WINDOW,
    "mirror": Surface.MIRROR,
    "person": Surface.PERSON,
}
_FURNITURE = {"cabinet", "bookshelf", "counter", "desk", "shelves", "dresser", "fridge", "night stand"}
_SMALL = {"pillow", "clothes", "books", "paper", "towel", "box", "toilet", "sink", "lamp", "bathtub", "bag"}
_GROUPS = {
    "thing": set(CLASSES) - set(_SURFACE_OF),
    "furniture": _FURNITURE,
    "object": _SMALL | {"mirror", "person", "floor mat", "fridge", "whiteboard", "shower curtain"},
    "floor or mat": {"floor", "floor mat"},
    "wall or door": {"wall", "door"},
    "window or curtain": {"window", "blinds", "curtain", "shower curtain"},
    "picture or whiteboard": {"picture", "whiteboard"},
    "table or desk": {"table", "desk"},
    "not a door": set(CLASSES) - {"door"},
}
_SETS = {"unknown": set(CLASSES)} | {name: {name} for name in CLASSES} | _GROUPS
_IN_A_WALL = {"wall", "window", "blinds", "picture", "mirror", "whiteboard"}


def _regions_behind(name: str) -> tuple[bool, bool, bool]:
    """Whether floor, wall and ceiling may be at a pixel of this class, once the room is emptied."""
    surface = _SURFACE_OF.get(name)
    if name in _IN_A_WALL or surface in (Surface.FLOOR, Surface.CEILING):
        return surface is Surface.FLOOR, name in _IN_A_WALL, surface is Surface.CEILING
    return True, True, True


LABELS = {name: label for label, name in enumerate(_SETS)}
ALLOWED_CLASSES = np.array([[name in members for name in CLASSES] for members in _SETS.values()])
"""Labels x 37."""
_CLASS_SURFACES = np.array([_SURFACE_OF.get(name, Surface.OTHER) for name in CLASSES])
ALLOWED_SURFACES = ALLOWED_CLASSES @ (_CLASS_SURFACES[:, None] == np.arange(len(Surface)))
"""Labels x surfaces."""
ALLOWED_REGIONS = ALLOWED_CLASSES @ np.array([_regions_behind(name) for name in CLASSES])
"""Labels x 3."""
