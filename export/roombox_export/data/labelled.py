"""Pictures whose layout is known: Hedau, LSUN, and a plain folder of the user's own."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy import io, ndimage

from roombox.errors import InputError
from roombox.layout.layout import Layout
from roombox.layout.topologies import TOPOLOGIES, Region
from roombox.sources.pictures import as_image
from roombox_export.data.folders import pictures_in, reading
from roombox_export.data.sample import Pictures, Sample, maps_from_mask

_USUAL_DIRECTIONS = {"wall-floor": (1, 0), "wall-wall": (0, 1), "wall-ceiling": (-1, 0)}


@dataclass(frozen=True, eq=False)
class Case:
    """A picture and its truth."""

    name: str
    image: np.ndarray
    mask: np.ndarray
    """Faces at the picture's size, under any labels."""
    type: int | None = None
    corners: np.ndarray | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


Cases = list[Callable[[], Case]]
"""Each is read or made when called, so that a large set is never all in memory."""


def read_hedau(folder: Path) -> Cases:
    """Images/NAME.jpg and NAME_labels.mat; where present, filled/NAME.png and corners.json."""
    fitted = folder / "corners.json"
    with reading(fitted, "JSON"):
        layouts = json.loads(fitted.read_bytes()) if fitted.exists() else {}

    def load(picture: Path) -> Case:
        filled, labels = folder / "filled" / f"{picture.stem}.png", folder / f"{picture.stem}_labels.mat"
        if filled.exists():
            mask = as_image(filled)[..., 0]
        else:
            with reading(labels, "a MATLAB file with `fields`"):
                fields = io.loadmat(labels)["fields"]
            unassigned = ~np.isin(fields, list(Region))
            mask = fields[tuple(ndimage.distance_transform_edt(unassigned, None, False, True))]
        layout = layouts.get(picture.stem)
        truth = (layout["type"], np.array(layout["points"])) if layout else (None, None)
        return Case(picture.stem, as_image(picture), mask, *truth)

    return [partial(load, picture) for picture in pictures_in(folder / "Images")]


def read_lsun(folder: Path, split: str = "training") -> Cases:
    """SPLIT.mat, images/NAME.jpg and layout_seg/NAME.mat."""
    index = folder / f"{split}.mat"
    with reading(index, "the LSUN room layout challenge's struct array"):
        records = [tuple(record) for record in np.atleast_1d(io.loadmat(index, squeeze_me=True)[split]).tolist()]

    def load(name: str, _scene: str, type: int, points: np.ndarray, _resolution: np.ndarray) -> Case:
        masks = folder / "layout_seg" / f"{name}.mat"
        with reading(masks, "a MATLAB file with `layout`"):
            mask = io.loadmat(masks)["layout"]
        # MATLAB counts pixels from 1.
        return Case(name, as_image(folder / "images" / f"{name}.jpg"), mask, int(type), points.astype(float) - 1)

    return [partial(load, *record[:5]) for record in records]


def read_folder(folder: Path) -> Cases:
    """Pictures, each beside a NAME.json with its LSUN `type` and `corners`."""

    def load(picture: Path) -> Case:
        image, labels = as_image(picture), labels_by_name[picture.stem]
        with reading(labels, '{"type": 9, "corners": [[0, 300], [639, 320]]}'):
            label = json.loads(labels.read_bytes())
            if label["type"] not in range(len(TOPOLOGIES)):
                raise ValueError(f"its type is {label['type']!r}, not a number from 0 to 10")
            layout = ordered_layout(int(label["type"]), label["corners"], (image.shape[1], image.shape[0]))
        return Case(picture.stem, image, layout.mask(), layout.type, layout.corners)

    pictures = pictures_in(folder)
    labels_by_name = {path.stem: path for path in folder.iterdir() if path.suffix.lower() == ".json"}
    for picture in pictures:
        if picture.stem not in labels_by_name:
            raise InputError(f"{picture} has no {picture.stem}.json beside it: add its label or move it away")
    return [partial(load, picture) for picture in pictures]


def ordered_layout(type: int, corners: np.ndarray, size: tuple[int, int]) -> Layout:
    """Real labels sometimes swap the border points of a corner or of an edge: put them back by their geometry."""
    layout = Layout.from_corners(type, corners, size)

    def fit(candidate: Layout) -> float:
        steps = [(edge.points[1] - edge.points[0], _USUAL_DIRECTIONS[edge.label]) for edge in candidate.edges]
        return sum(step @ usual / (np.hypot(*step) + 1e-9) for step, usual in steps)

    for group in _SWAPPABLE[type]:
        orders = [
            [dict(zip(group, p, strict=True)).get(i, i) for i in range(len(corners))] for p in permutations(group)
        ]
        layout = max((Layout.from_corners(type, layout.corners[order], size) for order in orders), key=fit)
    return layout


_SWAPPABLE: list[list[tuple[int, ...]]] = [
    [],
    [(1, 2), (4, 5)],
    [(1, 2), (4, 5)],
    [(1, 2, 3)],
    [(1, 2, 3)],
    [(1, 2), (4, 5)],
    [(0, 1), (2, 3)],
    [(0, 1), (2, 3)],
    [(0, 1)],
    [(0, 1)],
    [(0, 1)],
]
"""For each type, the groups of border points that hang on one corner or end one edge."""


def as_pictures(cases: Cases) -> Pictures:
    """Training examples from cases that have corners."""

    def sample(load: Callable[[], Case]) -> Sample:
        case = load()
        assert case.type is not None and case.corners is not None
        # A mask's own labels are arbitrary, so only the corners tell floor from wall.
        return Sample(case.image, maps_from_mask(ordered_layout(case.type, case.corners, case.size).mask()))

    return [partial(sample, load) for load in cases]
