import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roombox import InputError, Layout, Region
from roombox.geometry.box import Boxes, face_map, room_from_camera
from roombox.layout.projection import project
from roombox.layout.topologies import TOPOLOGIES
from roombox_export.evaluation.metrics import pixel_error

SIZE = (160, 120)
LSUN_JOINS = [
    "12 34 56 78 13 35 57 17",
    "12 13 14 45 46",
    "12 13 14 45 46",
    "12 13 14",
    "12 13 14",
    "12 13 14 45 46",
    "12 34",
    "12 34",
    "12",
    "12",
    "12",
]
MIRROR_ORDER = ["78563412", "456123", "456123", "1432", "1432", "132465", "2143", "3412", "21", "21", "12"]


def random_planes(seed):
    rng = np.random.default_rng(seed)
    rotation = room_from_camera(rng.uniform(-np.pi, np.pi), rng.normal(0, 0.4), rng.normal(0, 0.1))
    focal = rng.uniform(60, 170)
    # Only a narrow room shows three walls with no floor or ceiling.
    widest = 1.2 if seed % 4 == 0 else 5
    inverse_distance = 1 / rng.uniform([0.6, 0.3, 0.6, 0.3, 0.3, 0.6], [5, widest, 5, widest, 1.8, 2])
    return Boxes(rotation[None], inverse_distance[None], np.array([[focal, focal, 79.5, 59.5]])).planes()[0]


def test_the_joins_are_the_lsun_toolkits():
    for topology, joins in zip(TOPOLOGIES, LSUN_JOINS, strict=True):
        assert {f"{min(join) + 1}{max(join) + 1}" for join in topology.joins.values()} == set(joins.split())
    assert [topology.corner_count for topology in TOPOLOGIES] == [8, 6, 6, 4, 4, 6, 4, 4, 2, 2, 2]


def test_a_mask_has_the_documented_labels():
    corners = [(40, 30), (0, 5), (40, 90), (0, 115), (120, 90), (159, 115), (120, 30), (159, 5)]
    mask = Layout.from_corners(0, corners, SIZE).mask()
    assert [mask[y, x] for x, y in [(80, 110), (80, 60), (150, 60), (10, 60), (80, 10)]] == [1, 2, 3, 4, 5]
    assert mask[30:91, 41:120].tolist().count([Region.MIDDLE] * 79) >= 59


def test_projected_corners_redraw_the_box_for_all_11_types():
    seen = set()
    for seed in range(1500):
        planes = random_planes(seed)
        layout = project(planes, SIZE)
        long_edges = [edge for edge in layout.edges if np.ptp(edge.points, axis=0).max() > 3] if layout else []
        if layout and len(long_edges) == len(TOPOLOGIES[layout.type].joins):
            seen.add(layout.type)
            redrawn = Layout.from_corners(layout.type, layout.corners, SIZE)
            assert pixel_error(redrawn.mask(), face_map(planes, SIZE)) < 0.02
    assert seen == set(range(11))


@given(st.integers(0, 10**6))
def test_a_layout_keeps_its_corners_in_the_picture_and_its_mask_exact(seed):
    planes = random_planes(seed)
    layout, faces = project(planes, SIZE), face_map(planes, SIZE)
    if layout is None:
        assert len(np.unique(faces)) == 1
    elif len(set(np.unique(faces)) & {0, 1, 2, 3}) < 4:
        assert (layout.corners >= 0).all() and (layout.corners <= (159, 119)).all()
        assert pixel_error(layout.mask(), faces) < 0.001


@given(st.integers(0, 10**6))
def test_a_mirrored_box_gives_lsuns_mirrored_order(seed):
    planes = random_planes(seed)
    mirrored = (planes @ np.array([[-1, 0, 159], [0, 1, 0], [0, 0, 1]]))[[0, 3, 2, 1, 4, 5]]
    layout, other = project(planes, SIZE), project(mirrored, SIZE)
    if layout and len(layout.edges) == len(TOPOLOGIES[layout.type].joins):
        order = [int(digit) - 1 for digit in MIRROR_ORDER[layout.type]]
        assert other.type == layout.type
        np.testing.assert_allclose(other.corners, (layout.corners * (-1, 1) + (159, 0))[order], atol=1e-4)


def test_a_border_corner_slides_round_the_images_corner():
    ends = []
    for roll in np.linspace(0, 0.6, 61):
        box = Boxes(
            room_from_camera(0, -0.3, roll)[None],
            np.array([[0.4, *[1e-4] * 3, 0.6, 1e-4]]),
            np.array([[150.0, 150, 79.5, 59.5]]),
        )
        ends.append(project(box.planes()[0], SIZE).corners[0])
    assert ends[0][0] == 0 and ends[0][1] < 119 and ends[-1][0] > 0 and ends[-1][1] == 119
    assert np.linalg.norm(np.diff(ends, axis=0), axis=1).max() < 6


@pytest.mark.parametrize(("type", "corners"), [(11, [(0, 0), (1, 1)]), (9, [(0, 0)]), (9, [(0, 0), (np.nan, 1)])])
def test_bad_corners_are_named(type, corners):
    with pytest.raises(InputError, match="layout type"):
        Layout.from_corners(type, corners, SIZE)
