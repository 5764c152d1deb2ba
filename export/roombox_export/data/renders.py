"""Training examples from the procedural renderer: single rooms, and views of whole floors."""

from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from roombox.files import cache_folder
from roombox.geometry.box import wall_facing
from roombox_export import render
from roombox_export.data.cache import Arrays, cached, fingerprint
from roombox_export.data.sample import LABEL_SIZE, Pictures, Sample, maps_from_box, maps_from_faces, random_size

TRAINING, HELD_OUT = 0, 1
"""Seeds of two sets of rooms that share none."""
_HALLWAY_EVERY = 6
_VIEWS_OF_A_FLOOR = 8


@cache
def renderer_version() -> str:
    """Changes with the renderer's code, so that cached renders are never stale."""
    return fingerprint(Path(render.__file__).parent, "*.py")


def rendered(split: int, number: int, camera_height: float | None = None) -> tuple[render.Rendering, render.View]:
    rng = np.random.default_rng([split, number])
    if split == TRAINING and number % _HALLWAY_EVERY == 0:
        scene = render.random_hallway(rng)
        view = render.view_along(scene, rng, random_size(rng))
    else:
        scene = render.random_scene(rng)
        view = render.random_view(scene, rng, random_size(rng), camera_height)
    return render.render(scene, view), view


def rendered_rooms(count: int, split: int = TRAINING) -> Pictures:
    """One view of each. Each is rendered once, and then read from the cache."""

    def make(number: int) -> Arrays:
        rendering, view = rendered(split, number)
        return {"image": rendering.image, "maps": maps_from_box(rendering.box, view.size), "classes": rendering.classes}

    def sample(number: int) -> Sample:
        return _as_sample(cached(_folder(split) / f"room-{number}.npz", partial(make, number)))

    return [partial(sample, number) for number in range(count)]


def rendered_floors(count: int, split: int = TRAINING) -> Pictures:
    """Several views of each floor, all rendered when the first is asked for: a floor is slow to build."""

    def make(floor: render.Floor, rng: np.random.Generator) -> Arrays:
        view = render.random_floor_view(floor, rng, random_size(rng))
        rendering = render.render(floor, view)
        faces = cv2.resize(rendering.faces, LABEL_SIZE, interpolation=cv2.INTER_NEAREST_EXACT)
        maps = maps_from_faces(faces, wall_facing(view.room_from_camera[:3, :3]))
        return {"image": rendering.image, "maps": maps, "classes": rendering.classes}

    def sample(number: int) -> Sample:
        first = number - number % _VIEWS_OF_A_FLOOR
        paths = {n: _folder(split) / f"floor-{n}.npz" for n in range(first, first + _VIEWS_OF_A_FLOOR)}
        floor = cache(partial(render.random_floor, np.random.default_rng([split, first, 0])))

        def view(n: int) -> Arrays:
            return cached(paths[n], lambda: make(floor(), np.random.default_rng([split, n, 1])))

        for other in [] if paths[number].exists() else paths:
            view(other)
        return _as_sample(view(number))

    return [partial(sample, number) for number in range(count)]


def _folder(split: int) -> Path:
    return cache_folder() / "renders" / f"{renderer_version()}-{split}"


def _as_sample(arrays: Arrays) -> Sample:
    return Sample(arrays["image"], arrays["maps"].astype(np.float32), arrays["classes"])
