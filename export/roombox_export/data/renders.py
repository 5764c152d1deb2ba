"""Training examples from the procedural renderer."""

from functools import cache
from pathlib import Path

import numpy as np

from roombox.files import cache_folder
from roombox_export import render
from roombox_export.data.cache import Arrays, cached, fingerprint
from roombox_export.data.sample import Sample, maps_from_box, random_size

TRAINING, HELD_OUT = 0, 1
"""Seeds of two sets of rooms that share none."""
_HALLWAY_EVERY = 6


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


class Renders:
    """A `Source` over `count` rooms, each rendered once and then read from the cache."""

    def __init__(self, count: int, split: int = TRAINING) -> None:
        self._count, self._split = count, split
        self._folder = cache_folder() / "renders" / f"{renderer_version()}-{split}"

    def __call__(self, rng: np.random.Generator) -> Sample:
        return self.sample(int(rng.integers(self._count)))

    def sample(self, number: int) -> Sample:
        def make() -> Arrays:
            rendering, view = rendered(self._split, number)
            maps = maps_from_box(rendering.box, view.size)
            return {"image": rendering.image, "maps": maps, "classes": rendering.classes}

        arrays = cached(self._folder / f"{number}.npz", make)
        return Sample(arrays["image"], arrays["maps"].astype(np.float32), arrays["classes"])
