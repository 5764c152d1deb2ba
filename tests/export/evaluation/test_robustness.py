from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from roombox.geometry.poses import inverse, pose_of
from roombox_export.data.panoramas import Shot
from roombox_export.evaluation import clips
from roombox_export.evaluation.disturbances import DISTURBANCES
from roombox_export.evaluation.robustness import Run, compare, summarise

TRUE = np.array([6, 4, 2.5, 1.5])
QUARTER_TURN = pose_of(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]), np.zeros(3))


@pytest.fixture(scope="module")
def clip():
    return clips.route(0, 1.5, (64, 48))


@pytest.fixture(scope="module")
def recording(clip):
    return clip.recording(clip.moments(3), ["poses"], 3)


def run(recording, size=(6, 4, 2.5), first=0, state="tracking", turned=False, count=None, **room):
    """The true room until frame `first`, and then this one."""
    results = []
    for number, capture in enumerate(recording.captures[:count]):
        fields = {"id": "a", "size": TRUE[:3], "scale_source": "depth", "room_from_camera": capture.true_pose}
        if number >= first:
            pose = QUARTER_TURN @ capture.true_pose if turned else capture.true_pose
            fields |= {"size": np.array(size), "room_from_camera": pose} | room
        results.append(SimpleNamespace(state=state, room=SimpleNamespace(**fields)))
    return Run.of(recording, results)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({}, {"one room %": 100, "tracking %": 100, "size kept %": 100, "ever wrong %": 0, "refused %": 0}),
        ({"size": (4, 6, 2.5), "turned": True}, {"size change %": 0, "ever wrong %": 0}),
        ({"size": (6.3, 4, 2.5)}, {"size change %": 5, "size kept %": 100, "ever wrong %": 0}),
        ({"size": (6, 3, 2.5), "first": 66}, {"size kept %": 0, "frames wrong %": 1.49, "ends wrong %": 100}),
        ({"size": (6, 3, 2.5), "state": "limited"}, {"size change %": 25, "tracking %": 0, "ever wrong %": 0}),
        ({"size": (6, 3, 2.5), "scale_source": None}, {"ever wrong %": 0}),
        ({"size": (6, np.nan, 2.5)}, {"size kept %": 0, "size change %": None, "ever wrong %": 0}),
        ({"size": [np.nan] * 3, "room_from_camera": pose_of(np.eye(3), (0, 0, 150))}, {"ever wrong %": 100}),
        ({"id": "b", "first": 30}, {"most ids": 2, "one room %": 0}),
        ({"count": 0}, {"refused %": 100, "size kept %": 0, "ever wrong %": 0}),
        ({"count": 5, "size": (600, 400, 250)}, {"refused %": 100, "ever wrong %": 100, "ends wrong %": 0}),
    ],
)
def test_each_fault_shows_in_its_figures(recording, fault, expected):
    found = summarise([compare(run(recording, **fault), run(recording), TRUE)])
    assert {name: found[name] for name in expected} == expected


def test_an_error_of_the_undisturbed_run_is_not_blamed_on_the_disturbance(recording):
    short = run(recording, (5, 4, 2.5))
    assert compare(short, short, TRUE).wrong_claims == compare(run(recording), short, TRUE).wrong_claims == 0


def disturbed(recording, name):
    return DISTURBANCES[name].change(recording.captures)


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("exposure-step", {"image": 34}),
        ("flicker", {"image": 67}),
        ("blur", {"image": 5}),
        ("passer-by", {"image": 14, "depth": 14}),
        ("dark-end", {"image": 1}),
        ("bunches", {"timestamp": 67}),
        ("late-poses", {"host_pose": 66}),
        ("loop-closure", {"host_pose": 34}),
        *((f"{kind}-poses", {"host_pose": 67}) for kind in ("centimetre", "opengl", "body", "inverted")),
        *((f"{unit}-depth", {"depth": 67}) for unit in ("millimetre", "feet")),
    ],
)
def test_a_disturbance_changes_only_its_own_inputs(recording, name, changed):
    pairs = list(zip(recording.captures, disturbed(recording, name), strict=True))
    fields = ("image", "timestamp", "true_pose", "host_pose", "depth")
    counts = {field: sum(not np.allclose(getattr(a, field), getattr(b, field)) for a, b in pairs) for field in fields}
    assert {field: count for field, count in counts.items() if count} == changed


def test_poses_are_100_ms_late_and_a_loop_closure_is_a_metre(recording):
    assert disturbed(recording, "late-poses")[9].host_pose == pytest.approx(recording.captures[8].host_pose)
    jump = disturbed(recording, "loop-closure")[-1].host_pose - recording.captures[-1].host_pose
    assert np.linalg.norm(jump) == pytest.approx(1)


def test_wrong_axes_are_those_of_opengl_and_of_a_robots_body(recording):
    right, down, forward = recording.captures[0].host_pose[:3, :3].T
    assert np.allclose(disturbed(recording, "opengl-poses")[0].host_pose[:3, :3].T, [right, -down, -forward])
    assert np.allclose(disturbed(recording, "body-poses")[0].host_pose[:3, :3].T, [forward, -right, -down])


def test_standing_still_adds_20_seconds_of_noise_at_the_last_pose(recording):
    last, *still = disturbed(recording, "standing-still")[66:]
    assert still[-1].timestamp - last.timestamp == pytest.approx(20)
    assert all(capture.true_pose is last.true_pose for capture in still)
    assert np.std(still[0].image - last.image.astype(float)) == pytest.approx(4, abs=0.3)


def test_a_rolled_camera_turns_its_picture_depth_pose_and_gravity_together(clip, recording):
    upright, rolled = recording.captures[0], clip.recording(clip.moments(200, 180), ["odometry"]).captures[0]
    assert np.median(cv2.absdiff(rolled.image, upright.image[::-1, ::-1].copy())) <= 1
    assert np.median(abs(rolled.depth - upright.depth[::-1, ::-1])) < 1e-3
    assert np.allclose(inverse(upright.host_pose) @ rolled.host_pose, np.diag([-1, -1, 1, 1]))
    down = upright.inputs(["gravity"])["gravity"]
    assert down[1] > 0.9 and np.allclose(rolled.inputs(["gravity"])["gravity"], down * (-1, -1, 1))


def test_a_turns_depth_is_that_of_its_box():
    shot = Shot(np.array([[0, 0, 1.0], [-1, 0, 0], [0, -1, 0]]), 30, (64, 48))
    bounds = np.array([(-1, -4, -1.6), (3, 5, 1.2)])
    assert np.allclose(clips._box_depth(shot, bounds), 3)
    assert np.allclose(clips._box_depth(replace(shot, rotation=shot.rotation * (-1, 1, -1)), bounds), 1)
