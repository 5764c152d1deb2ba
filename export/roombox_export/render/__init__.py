"""Procedural pictures of furnished rooms and whole floors, with exact classes, depth and layout."""

from .classes import CLASSES
from .floor import Floor, Opening, Room
from .floor_views import floor_clearance, random_floor_view
from .floors import random_floor
from .rendering import FloorRendering, Rendering, render
from .rooms import random_hallway, random_scene
from .scene import Scene
from .views import View, random_view, view_along, walk

__all__ = [
    "CLASSES",
    "Floor",
    "FloorRendering",
    "Opening",
    "Rendering",
    "Room",
    "Scene",
    "View",
    "floor_clearance",
    "random_floor",
    "random_floor_view",
    "random_hallway",
    "random_scene",
    "random_view",
    "render",
    "view_along",
    "walk",
]
