"""Procedural pictures of furnished box-shaped rooms, with exact classes, depth and layout."""

from .classes import CLASSES
from .rendering import Rendering, render
from .rooms import random_hallway, random_scene
from .scene import Scene
from .views import View, random_view, view_along, walk

__all__ = [
    "CLASSES",
    "Rendering",
    "Scene",
    "View",
    "random_hallway",
    "random_scene",
    "random_view",
    "render",
    "view_along",
    "walk",
]
