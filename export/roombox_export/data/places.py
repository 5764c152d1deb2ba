"""Pictures with a named polygon for each wall and thing, as MiniPlaces has."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from roombox.geometry.box import CEILING, FLOOR
from roombox.sources.pictures import as_image
from roombox_export.data.classes import LABELS
from roombox_export.data.folders import is_held_out, reading
from roombox_export.data.sample import Sample, maps_from_unturned_faces

_STRUCTURE = ("wall", "floor", "ceiling")
_THROUGH_THE_FURNITURE = 0.95
"""Where walls, floor and ceiling cover this much of a picture, they were drawn as if the room were empty."""
_SYNONYMS = {
    "bag": "purse",
    "blinds": "shutter",
    "books": "book magazine magazines",
    "bookshelf": "bookcase",
    "box": "boxes",
    "cabinet": "cabinets wardrobe",
    "chair": "armchair swivel_chair deck_chair seat seats stool",
    "counter": "worktop countertop",
    "door": "double_door door_frame",
    "floor mat": "rug",
    "fridge": "refrigerator",
    "lamp": "ceiling_lamp desk_lamp floor_lamp sconce chandelier fluorescent_tube spotlight",
    "night stand": "night_table",
    "person": "person_standing person_walking person_sitting people",
    "picture": "painting poster",
    "pillow": "cushion",
    "shelves": "shelf",
    "sink": "washbasin",
    "table": "coffee_table side_table",
    "tv": "television screen",
    "whiteboard": "board bulletin_board",
    "window": "shop_window",
    "unknown": "column beam pane gate",
}
_LABELS = LABELS | {synonym: LABELS[name] for name, synonyms in _SYNONYMS.items() for synonym in synonyms.split()}
_EXAMPLE = '{"picture": "a.jpg", "objects": [{"name": "wall", "polygon": [[0, 0], [99, 0], [99, 60]]}]} on each line'


@dataclass(frozen=True, eq=False)
class Outlined:
    picture: Path
    polygons: list[tuple[str, np.ndarray]]
    """Each one's name and N x (x, y), in the order in which they are painted."""

    @property
    def is_corridor(self) -> bool:
        return self.picture.name.startswith("corridor")

    @property
    def held_out(self) -> bool:
        # A tenth of the few corridors would be too few to score.
        return is_held_out(self.picture.name, 3 if self.is_corridor else 10)

    def structure(self, shape: tuple[int, ...]) -> np.ndarray:
        """FLOOR, CEILING and a number for each wall; 0 where none is outlined."""
        faces = np.zeros(shape[:2], np.uint8)
        for number, (name, polygon) in enumerate(self.polygons):
            if name in _STRUCTURE:
                cv2.fillPoly(faces, [polygon], {"floor": FLOOR, "ceiling": CEILING}.get(name, 6 + number % 250))
        return faces

    def faces(self, shape: tuple[int, ...]) -> np.ndarray | None:
        """The empty room; None where the polygons go round the furniture."""
        faces = self.structure(shape)
        if (faces > 0).mean() <= _THROUGH_THE_FURNITURE:
            return None
        return faces[tuple(ndimage.distance_transform_edt(faces == 0, None, False, True))]

    def sample(self) -> Sample:
        image = as_image(self.picture)
        classes = np.zeros(image.shape[:2], np.uint8)
        for name, polygon in self.polygons:
            cv2.fillPoly(classes, [polygon], _LABELS.get(name, LABELS["thing"]))
        faces = self.faces(image.shape)
        return Sample(image, None if faces is None else maps_from_unturned_faces(faces), classes)


def read_polygons(folder: Path, labels: Path, held_out: bool = False) -> list[Outlined]:
    """The part that is trained on, or the part that is kept aside."""

    def painting_order(named: tuple[str, np.ndarray]) -> tuple[int, float]:
        name, polygon = named
        return (*_STRUCTURE, name).index(name), -cv2.contourArea(polygon)

    records = []
    with reading(labels, _EXAMPLE):
        for record in map(json.loads, filter(bytes.strip, labels.read_bytes().splitlines())):
            polygons = [
                (thing["name"], np.round(thing["polygon"]).astype(np.int32).reshape(-1, 2))
                for thing in record["objects"]
                if thing["polygon"]
            ]
            records.append(Outlined(folder / record["picture"], sorted(polygons, key=painting_order)))
    return [record for record in records if record.held_out == held_out]
