"""Score a model against real pictures' partial labels: what shows at each pixel, and floor against wall in layouts."""

from collections.abc import Callable, Iterable

import numpy as np

from roombox.engines.contract import Engine
from roombox.engines.maps import Surface
from roombox.geometry.box import CEILING, FLOOR
from roombox.layout.topologies import Region
from roombox.perception.inputs import prepare
from roombox.result import Result
from roombox.sources.frame import Frame
from roombox.sources.pictures import as_image
from roombox.tracking.estimator import Estimator
from roombox_export.data.classes import LABELS
from roombox_export.data.places import Outlined
from roombox_export.data.sample import Sample

Pairings = dict[str, tuple[list[Surface], list[str]]]
"""For each figure, the surfaces and the labels that should cover the same pixels."""
MASK_PAIRINGS: Pairings = {
    "floor": ([Surface.FLOOR], ["floor or mat"]),
    "wall": ([Surface.WALL, Surface.DOOR], ["wall or door"]),
    "ceiling": ([Surface.CEILING], ["ceiling"]),
}
POLYGON_PAIRINGS: Pairings = {
    "floor": ([Surface.FLOOR], ["floor", "floor mat"]),
    "wall": ([Surface.WALL], ["wall"]),
    "ceiling": ([Surface.CEILING], ["ceiling"]),
    "door": ([Surface.DOOR], ["door"]),
    "window": ([Surface.WINDOW], ["window", "blinds"]),
    "mirror": ([Surface.MIRROR], ["mirror"]),
    "person": ([Surface.PERSON], ["person"]),
}


def solve(image: np.ndarray, engine: Engine) -> Result:
    """All that `roombox.estimate` does."""
    return Estimator(None).update(prepare(Frame(image), engine, None))


def surface_ious(
    pictures: Iterable[Callable[[], Sample]], engine: Engine, pairings: Pairings
) -> dict[str, float | None]:
    """Intersection over union, of all the pictures' labelled pixels together."""
    counts = np.zeros((len(Surface), len(LABELS)), int)
    for sample in (load() for load in pictures):
        assert sample.classes is not None
        np.add.at(counts, (solve(sample.image, engine).surfaces(), sample.classes), 1)
    counts[:, LABELS["unknown"]] = 0
    figures: dict[str, float | None] = {}
    for name, (surfaces, labels) in pairings.items():
        true = counts[:, [LABELS[label] for label in labels]]
        shared = true[surfaces].sum()
        union = true.sum() + counts[surfaces].sum() - shared
        figures[f"{name} IoU"] = round(float(shared / union), 3) if union else None
    return figures


def region_error(picture: Outlined, engine: Engine) -> float:
    """Of the pixels outlined as floor, wall or ceiling, the share that the layout gives to another of the three."""
    image = as_image(picture.picture)
    truth, layout = picture.structure(image.shape), solve(image, engine).layout
    mask = layout.mask() if layout else np.full(truth.shape, Region.MIDDLE)
    wrong = ((mask == Region.FLOOR) != (truth == FLOOR)) | ((mask == Region.CEILING) != (truth == CEILING))
    return float(wrong[truth > 0].mean()) if truth.any() else np.nan
