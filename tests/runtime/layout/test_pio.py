import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roombox.engines.maps import MAP_SIZE
from roombox.geometry.box import Boxes, face_map, room_from_camera, visible_segments
from roombox.layout.evidence import Evidence
from roombox.layout.motion import FREEDOMS, end_mobility, moved
from roombox.layout.pio import Solver
from roombox.layout.priors import Lens
from roombox.layout.projection import project
from roombox.layout.topologies import TOPOLOGIES
from roombox_export.data.sample import maps_from_box
from roombox_export.evaluation.metrics import pixel_error
from roombox_export.evaluation.optimisers import OPTIMISERS

LENS = Lens.of((640, 480), MAP_SIZE)


def box_at(yaw, pitch, distances, roll=0.02):
    return Boxes(
        room_from_camera(yaw, pitch, roll)[None], 1 / np.array([distances]), np.array([[46.0, 46, 31.5, 23.5]])
    )


BY_TYPE = [
    box_at(0.05, 0, [5, 2, 1, 2, 1.4, 1.2]),
    box_at(0.05, -0.25, [4, 1.6, 1, 1.6, 1.4, 2]),
    box_at(0.05, 0.35, [3, 1.2, 1, 1.2, 1.5, 1.2]),
    box_at(0.7, 0.3, [2, 2, 1, 1, 1.5, 1]),
    box_at(0.7, -0.35, [2, 2, 1, 1, 1.4, 1.5]),
    box_at(0.7, 0, [3, 3, 1, 1, 1.3, 1.2]),
    box_at(0.1, 0, [3.5, 9, 1, 9, 1.3, 1.2]),
    box_at(0.02, 0, [1.5, 0.6, 1, 0.6, 1.5, 1.5]),
    box_at(0.1, 0.3, [2, 6, 1, 6, 1.5, 1]),
    box_at(0.1, -0.35, [2, 6, 1, 6, 1.3, 1.5]),
    box_at(0.7, 0, [1, 1, 1, 1, 1.5, 1.5]),
]


def error(found, truth):
    return pixel_error(*(face_map(box.resized(MAP_SIZE, (256, 192)).planes()[0], (256, 192)) for box in (found, truth)))


def solver_for(box, **options):
    return Solver(Evidence(maps_from_box(box, MAP_SIZE)), LENS, **options)


@pytest.mark.parametrize("type", range(11))
def test_a_cold_solve_finds_each_topology(type):
    found = solver_for(BY_TYPE[type]).cold()
    assert project(BY_TYPE[type].planes()[0], MAP_SIZE).type == type
    assert project(found.planes()[0], MAP_SIZE).type == type
    assert error(found, BY_TYPE[type]) < 0.012


def test_regions_carry_an_edge_that_the_edge_maps_miss():
    maps = maps_from_box(BY_TYPE[5], MAP_SIZE)
    maps[..., 1] = 0
    assert error(Solver(Evidence(maps), LENS).cold(), BY_TYPE[5]) < 0.02


def test_gravity_finds_a_strongly_rolled_camera():
    truth = box_at(0.7, -0.1, [3, 3, 1, 1, 1.3, 1.2], roll=0.9)
    found = solver_for(truth, up=truth.rotation[0, 2]).cold()
    assert error(found, truth) < 0.02
    np.testing.assert_allclose(found.rotation[0, 2], truth.rotation[0, 2], atol=0.02)


def test_end_mobility_matches_finite_differences():
    box = BY_TYPE[0]
    segments = visible_segments(box.planes(), MAP_SIZE)
    for freedom, move in enumerate(1e-6 * np.eye(FREEDOMS)):
        after = visible_segments(moved(box, move[None]).planes(), MAP_SIZE)
        travel = ((after.ends - segments.ends) * segments.normal[:, None]).sum(axis=2) / 1e-6
        np.testing.assert_allclose(end_mobility(box, segments)[..., freedom], travel, atol=2e-3)


@pytest.mark.parametrize("name", ["end-point", "naive"])
def test_the_papers_optimisers_improve_on_the_start(name):
    solver = solver_for(BY_TYPE[5])
    assert error(OPTIMISERS[name](solver), BY_TYPE[5]) < 0.9 * error(solver.best(solver.starts()), BY_TYPE[5])


@given(st.integers(0, 10**6), st.sampled_from([1, 4, 48]), st.sampled_from([0, 0.01, 1]))
def test_any_maps_give_a_valid_layout_or_none(seed, cells, strength):
    import cv2

    maps = np.random.default_rng(seed).uniform([0] * 6 + [-1, -1], 1, (cells, cells, 8)).astype(np.float32)
    box = Solver(Evidence(strength * cv2.resize(maps, MAP_SIZE)), LENS).cold()
    layout = project(box.planes()[0], MAP_SIZE)
    assert np.isfinite(box.planes()).all()
    if layout:
        assert layout.corners.shape == (TOPOLOGIES[layout.type].corner_count, 2)
        assert (layout.corners >= 0).all() and (layout.corners <= (63, 47)).all()
