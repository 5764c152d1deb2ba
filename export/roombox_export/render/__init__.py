"""Procedural pictures of furnished rooms and whole floors, with exact classes, depth and layout."""

from .classes import CLASSES
from .floor import Floor, Opening, Room
from .floor_views import floor_clearance, random_floor_view
from .floors import random_floor
from .projector import Projector, random_projector
from .rendering import FloorRendering, Rendering, render
from .rooms import random_hallway, random_scene
from .scene import Scene
from .tours import tour
from .views import View, random_view, view_along, walk
from .walkers import Walker, random_walkers, with_walkers

__all__ = [
    "CLASSES",
    "Floor",
    "FloorRendering",
    "Opening",
    "Projector",
    "Rendering",
    "Room",
    "Scene",
    "View",
    "Walker",
    "floor_clearance",
    "random_floor",
    "random_floor_view",
    "random_hallway",
    "random_projector",
    "random_scene",
    "random_view",
    "random_walkers",
    "render",
    "tour",
    "view_along",
    "walk",
    "with_walkers",
]
