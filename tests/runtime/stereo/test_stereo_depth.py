"""Metres from stereo. True maps stand in for the network, so that these hold whatever it has learned."""

import threading
from pathlib import Path

import numpy as np
import pytest

import roombox
from roombox.geometry.box import FLOOR, Boxes
from roombox.mapping.stereo_check import metres_per_unit
from roombox.perception.inputs import prepare
from roombox.sources.frame import Frame
from roombox.stereo import Parameters
from roombox.stereo.rectify import rectifier_of
from roombox.stereo.surfaces import Surfaces, find_surfaces
from roombox.tracking import stereo_depth
from roombox.tracking.estimator import Estimator


@pytest.fixture
def true_maps(corner, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    from stereo_walks import TrueMaps

    return TrueMaps(corner.box, corner.rig.left.size)


@pytest.fixture
def follow(corner, true_maps):
    def follow(rights):
        estimator, camera = Estimator(None, stereo=stereo_depth.StereoDepth(corner.rig)), corner.rig.left
        return [estimator.update(prepare(Frame(corner.left, right=right), true_maps, camera)).room for right in rights]

    return follow


@pytest.fixture(scope="module")
def surfaces(corner):
    return find_surfaces(
        rectifier_of(corner.rig, corner.rig.left.size), corner.left, corner.right, Parameters.shipped()
    )


def test_the_scale_is_that_of_the_faces(corner, surfaces):
    box = Boxes(corner.box.rotation, 2.5 * corner.box.inverse_distance, corner.box.intrinsics)
    assert metres_per_unit(surfaces, box) == pytest.approx(2.5, rel=0.02)


def test_furniture_parallel_to_the_faces_does_not_set_it(corner, surfaces):
    points, planes = surfaces.points, surfaces.planes
    crowded = Surfaces(np.vstack([points, 0.7 * points]), np.vstack([planes, planes / 0.7]))
    assert metres_per_unit(crowded, corner.box) == pytest.approx(1, rel=0.02)


def test_a_late_view_does_not_pass_for_a_change_of_scale(corner):
    rectifier = rectifier_of(corner.rig, corner.rig.left.size)
    late = find_surfaces(rectifier, corner.left, corner.late, Parameters.shipped())
    assert metres_per_unit(late, corner.box, expected=1) is None


def test_a_sound_view_may_overturn_the_expected_scale(corner, surfaces):
    assert metres_per_unit(surfaces, corner.box, expected=2) == pytest.approx(1, rel=0.02)


def test_a_box_whose_floor_and_walls_disagree_has_no_scale(corner, surfaces):
    inverse_distance = corner.box.inverse_distance.copy()
    inverse_distance[0, FLOOR] *= 0.7
    assert metres_per_unit(surfaces, Boxes(corner.box.rotation, inverse_distance, corner.box.intrinsics)) is None


def test_a_first_frame_is_in_metres_at_once(corner, follow):
    (room,) = follow([corner.right])
    assert room.scale_source == "stereo"
    assert room.room_from_camera[2, 3] == pytest.approx(1.4, rel=0.04)


def test_each_of_several_unrelated_photos_is_in_metres_at_once(corner, true_maps):
    stereo, camera = stereo_depth.StereoDepth(corner.rig), corner.rig.left
    for _ in range(2):
        frame = prepare(Frame(corner.left, right=corner.right), true_maps, camera)
        assert Estimator(None, stereo=stereo).update(frame).room.scale_source == "stereo"


def test_later_keyframes_are_few_and_matched_off_the_loop(corner, follow, monkeypatch):
    threads = []

    def watched(*arguments):
        threads.append(threading.current_thread())
        return find_surfaces(*arguments)

    monkeypatch.setattr(stereo_depth, "find_surfaces", watched)
    rooms = follow([None] + [corner.right] * 30)
    assert [room.scale_source for room in rooms] == [None] * 9 + ["stereo"] * 22
    assert len(threads) == 2 and threading.current_thread() not in threads


@pytest.mark.parametrize("kind", ["same", "late", "unrelated", "blank"])
def test_a_wrong_right_view_leaves_the_scale_unknown(corner, follow, caplog, kind):
    right = {"same": corner.left, "late": corner.late, "unrelated": corner.right[::-1], "blank": corner.right * 0}[kind]
    assert follow([right])[0].scale_source is None
    assert kind != "blank" or "must show texture" in caplog.text


def test_swapped_views_leave_it_unknown_and_say_so(corner, follow, caplog, monkeypatch):
    left, right = corner.left, corner.right
    monkeypatch.setattr(corner, "left", right)
    assert follow([left])[0].scale_source is None
    assert "gave no scale" in caplog.text


def test_a_right_view_needs_a_rig_and_the_left_view_s_size(corner):
    with pytest.raises(roombox.InputError, match="StereoRig"):
        roombox.estimate(corner.left, camera=corner.rig.left, right=corner.right)
    with roombox.Tracker(camera=corner.rig) as tracker, pytest.raises(roombox.InputError, match="one size"):
        tracker.update(corner.left, right=corner.right[1:])
