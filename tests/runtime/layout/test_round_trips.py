"""Seeded properties of the way from a box to its maps and back."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from roombox.engines.maps import MAP_SIZE
from roombox.geometry.box import FLOOR, Boxes, face_map, room_from_camera
from roombox.layout.evidence import Evidence
from roombox.layout.pio import Solver
from roombox.layout.priors import Lens
from roombox_export.data.sample import maps_from_box
from roombox_export.evaluation.metrics import pixel_error

SEEDS = st.integers(0, 10**6)
SIZE = (256, 192)


def random_box(rng, yaw, pitch, nearest):
    focal = rng.uniform(32, 48)
    distances = rng.uniform([nearest] * 4 + [1, 1], [5] * 4 + [1.5, 1.5])
    rotation = room_from_camera(yaw, pitch, rng.normal(0, 0.02))
    return Boxes(rotation[None], 1 / distances[None], np.array([[focal, focal, 31.5, 23.5]]))


def solve(maps, box):
    return Solver(Evidence(maps), Lens(box.intrinsics[0], known=True)).cold()


def planes_of(box):
    return box.resized(MAP_SIZE, SIZE).planes()[0]


def depths(box):
    """Of each pixel, in camera heights."""
    y, x = np.indices(SIZE[::-1])
    return box.inverse_distance[0, FLOOR] / (np.dstack([x, y, np.ones_like(x)]) @ planes_of(box).T).max(axis=2)


@settings(max_examples=30)
@given(SEEDS)
def test_a_box_projected_and_lifted_again_comes_back(seed):
    rng = np.random.default_rng(seed)
    # A corner and the floor must show: one wall alone does not fix the tilt, and the floor gives the scale.
    box = random_box(rng, rng.integers(4) * np.pi / 2 + rng.uniform(0.6, 0.97), rng.uniform(-0.25, 0), nearest=3.5)
    found = solve(maps_from_box(box, MAP_SIZE), box)
    assert found.rotation[0, 2] @ box.rotation[0, 2] > np.cos(np.radians(2))
    assert np.abs(np.log(depths(found) / depths(box))).mean() < 0.06


@settings(max_examples=30)
@given(SEEDS)
def test_mirrored_maps_give_the_mirrored_layout(seed):
    rng = np.random.default_rng(seed)
    box = random_box(rng, rng.uniform(-np.pi, np.pi), rng.normal(0, 0.25), nearest=1)
    maps = maps_from_box(box, MAP_SIZE)
    mirrored = maps[:, ::-1] * np.float32([1] * 7 + [-1])
    first, second = (face_map(planes_of(solve(each, box)), SIZE) for each in (maps, mirrored))
    assert pixel_error(first, second[:, ::-1]) < 0.02
