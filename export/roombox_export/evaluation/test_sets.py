"""Test pictures with exact truth, cut from panoramas or rendered. They are the same on every run."""

from functools import partial
from pathlib import Path

import numpy as np

from roombox.geometry.box import face_map, room_from_camera
from roombox.layout.projection import project
from roombox.layout.topologies import name_regions, topology_with
from roombox_export.data.labelled import Case, Cases
from roombox_export.data.panoramas import Panorama, Shot, load_panoramas
from roombox_export.data.renders import HELD_OUT, rendered

_VIEW_SIZE = (320, 240)


def panorama_views(folder: Path, count: int, level: bool = False) -> Cases:
    """Any heading, through lenses of 60 to 100 degrees. Unless `level`, tilted by up to 30 and rolled by up to 5."""
    panoramas = load_panoramas(folder)

    def cut(panorama: Panorama, number: int) -> Case:
        rng = np.random.default_rng([HELD_OUT, number])
        rotation = room_from_camera(*np.radians(rng.uniform(-1, 1, 3) * ((180, 0, 0) if level else (180, 30, 5))))
        shot = Shot(rotation, rng.uniform(60, 100), _VIEW_SIZE)
        faces = panorama.faces(shot, shot.size)
        type = _type_of(faces) if len(panorama.plan) == 4 else None
        return Case(f"{panorama.name}-{number}", panorama.picture(shot), faces, type)

    return [partial(cut, panoramas[number % len(panoramas)], number) for number in range(count)]


def _type_of(faces: np.ndarray) -> int | None:
    shown = set(np.unique(faces).tolist())
    if shown & {0, 1, 2, 3} in ({0, 2}, {1, 3}, {0, 1, 2, 3}):
        return None
    topology = topology_with(name_regions(shown).values())
    return topology.type if topology else None


def rendered_views(count: int, camera_height: float | None = None) -> Cases:
    """Rooms that training never draws."""

    def draw(number: int) -> Case:
        rendering, view = rendered(HELD_OUT, number, camera_height)
        planes = rendering.box.planes()[0]
        layout = project(planes, view.size)
        truth = (layout.type, layout.corners) if layout else (None, None)
        return Case(f"render-{number}", rendering.image, face_map(planes, view.size), *truth)

    return [partial(draw, number) for number in range(count)]
