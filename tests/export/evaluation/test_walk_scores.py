"""The scorer is fed results that are known right and known wrong. They have only the documented attributes."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from roombox import InputError
from roombox.geometry.poses import inverse, pose_of
from roombox_export.evaluation.plans import draw_plans
from roombox_export.evaluation.real_walks import read_walk
from roombox_export.evaluation.walk_scores import score_walk

FRAMES, CEILING = 40, 2.5
BOX = [(-2, -3), (3, -3), (3, 2), (-2, 2)]
LOOKING_ALONG_X = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def moved(degrees=0, by=(0, 0, 0), axis=(0, 0, 1)):
    return pose_of(cv2.Rodrigues(np.radians(degrees) * np.array(axis, float))[0], np.array(by))


LEVEL_FROM_WORLD = moved(70, (1, 2, 3), (0.6, 0.8, 0))
ROOM_FROM_LEVEL = moved(90, (0.5, -1, 0))


def write_walk(folder):
    """Two turns in a box at 5 frames a second, with half-size depth on every other frame."""
    poses = [moved(18 * n, (n / 50, 0, 1.5)) @ pose_of(LOOKING_ALONG_X, np.zeros(3)) for n in range(FRAMES)]
    np.savetxt(folder / "poses.txt", [(inverse(LEVEL_FROM_WORLD) @ pose).ravel() for pose in poses])
    np.savetxt(folder / "K.txt", [[80, 0, 47.5], [0, 80, 31.5], [0, 0, 1]])
    walls = [("+y", -3, -2, 3), ("-x", 3, -3, 2), ("-y", 2, -2, 3), ("+x", -2, -3, 2)]
    walls = [dict(zip(("inward", "at", "seen_from", "seen_to"), wall, strict=True)) for wall in walls]
    truth = {"level_from_world": LEVEL_FROM_WORLD.tolist(), "ceiling": CEILING, "walls": walls}
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "depth").mkdir()
    video = cv2.VideoWriter(str(folder / "color.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 5, (96, 64))
    rays = np.stack(np.broadcast_arrays((np.arange(48) - 23.5) / 40, (np.arange(32)[:, None] - 15.5) / 40, 1), axis=-1)
    for number, pose in enumerate(poses):
        video.write(np.full((64, 96, 3), 5 * number, np.uint8))
        bounds = np.array([(*BOX[0], 0), (*BOX[2], CEILING)]) - pose[:3, 3]
        depth = 1000 / ((rays @ pose[:3, :3].T)[:, :, None] / bounds).max(axis=(2, 3))
        if number % 2 == 0:
            cv2.imwrite(str(folder / "depth" / f"{number:05}.png"), depth.round().astype(np.uint16))
    video.release()
    return folder


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return read_walk(write_walk(tmp_path_factory.mktemp("walk")))


def face(id, label, corners, sigma):
    corners = np.array(corners, float) @ ROOM_FROM_LEVEL[:3, :3].T + ROOM_FROM_LEVEL[:3, 3]
    pose = pose_of(np.eye(3), corners.mean(axis=0))
    return SimpleNamespace(id=id, label=label, corners=corners, room_from_face=pose, distance_uncertainty=sigma)


def result(capture, outline=BOX, floor=0, ceiling=CEILING, sigma=0.01, slip=None, state="tracking", gap=None, **room):
    sides = zip(outline, [*outline[1:], outline[0]], strict=True)
    faces = [
        face(f"wall{n}", "wall", [(*right, 0), (*left, 0), (*left, CEILING), (*right, CEILING)], sigma)
        for n, (left, right) in enumerate(sides)
        if n != gap
    ]
    faces += [face(name, name, [(*xy, z) for xy in BOX], sigma) for name, z in (("floor", floor), ("ceiling", ceiling))]
    defaults = {
        "id": "a",
        "faces": faces,
        "scale_source": "poses",
        "room_from_camera": ROOM_FROM_LEVEL @ capture.true_pose @ (np.eye(4) if slip is None else slip),
        "world_from_room": inverse(ROOM_FROM_LEVEL @ LEVEL_FROM_WORLD),
    }
    changes = SimpleNamespace(added=(), updated=(), removed=())
    return SimpleNamespace(state=state, room=SimpleNamespace(**defaults | room), changes=changes)


def score(walk, frames=range(FRAMES), **faults):
    captures = walk[0].captures
    results = [result(capture, **faults if n in frames else {}) for n, capture in enumerate(captures)]
    return score_walk(captures, results, walk[1], ["poses"])


def test_the_true_room_has_no_fault(walk):
    assert {name: value for name, value in score(walk).items() if value != 0} == {
        "frames": FRAMES,
        "frames tracking %": 100,
        "frames with a room %": 100,
        "frames with metres %": 100,
        "room ids": 1,
        "frames tracking within 3 degrees %": 100,
        "true walls": 4,
        "errors within 3 sigma %": 100,
        "median stated sigma, cm": 1,
    }


WIDER = [(-2.2, -3.2), (3.2, -3.2), (3.2, 2.2), (-2.2, 2.2)]
LATE = range(30, FRAMES)
FAULTS = [
    ({"floor": 0.1}, {"median floor error, cm": 10, "floor error at the end, cm": 10, "median wall error, cm": 0}),
    ({"ceiling": 2.3}, {"median ceiling error, cm": 20, "errors within 3 sigma %": 83.33}),
    ({"outline": WIDER}, {"median wall error, cm": 20, "errors within 3 sigma %": 33.33, "walls never found": 0}),
    ({"outline": WIDER, "sigma": 0.07}, {"errors within 3 sigma %": 100, "median stated sigma, cm": 7}),
    (
        {"outline": WIDER, "frames": LATE},
        {"median wall error, cm": 0, "median wall error at the end, cm": 20, "largest anchor jump, cm": 20}
        | {"anchor jumps over 10 cm": 4, "changes not listed": 4},
    ),
    ({"gap": 1}, {"walls never found": 1, "walls missing at the end": 1, "false walls at the end": 0}),
    ({"gap": 1, "frames": LATE}, {"walls never found": 0, "walls missing at the end": 1, "changes not listed": 1}),
    ({"outline": [(-2, -3), (2, -3), (2, 2), (-2, 2)]}, {"false walls at the end": 1, "walls never found": 1}),
    ({"outline": [(-2, -3), (4, -3), (4, 2), (-2, 2)]}, {"false walls at the end": 1, "walls never found": 1}),
    (
        {"outline": [(-2, -3), (3, -3), (3, 0.7), (1.2, 0.7), (1.2, 2), (-2, 2)], "frames": LATE},
        {"false walls at the end": 2, "frames with a false wall %": 25, "walls missing at the end": 0},
    ),
    ({"id": "b", "frames": LATE}, {"room ids": 2}),
    ({"state": "limited", "frames": LATE}, {"frames tracking %": 75, "frames tracking within 3 degrees %": 75}),
    ({"scale_source": None}, {"frames with metres %": 0, "median floor error, cm": None, "walls never found": 4}),
    ({"world_from_room": np.eye(4), "frames": LATE}, {"poses that are not the host's": 10}),
    ({"room_from_camera": np.eye(4), "frames": LATE}, {"stale poses": 9}),
    (
        {"slip": moved(5)},
        {"median rotation error, degrees": 5, "frames tracking within 3 degrees %": 0}
        | {"tracking frames over 10 degrees off %": 0},
    ),
    ({"slip": moved(90, axis=(0, 1, 0)), "frames": LATE}, {"tracking frames over 10 degrees off %": 25}),
    ({"slip": moved(90, axis=(0, 1, 0)), "frames": LATE, "id": "b"}, {"tracking frames over 10 degrees off %": 0}),
    ({"slip": moved(180)}, {"tracking frames over 10 degrees off %": 100}),
]


@pytest.mark.parametrize(("fault", "expected"), FAULTS)
def test_each_fault_shows_in_its_figures(walk, fault, expected):
    found = score(walk, **fault)
    assert {name: found[name] for name in expected} == expected


def test_a_wall_is_not_missed_before_it_was_seen(walk):
    assert score(walk, gap=0, frames=range(20))["walls missing once seen well %"] == 0
    assert score(walk, gap=1, frames=range(20))["walls missing once seen well %"] > 5


def test_a_tracker_that_finds_nothing_passes_nothing(walk):
    lost = [SimpleNamespace(state="lost", room=None, changes=result(walk[0].captures[0]).changes)] * FRAMES
    found = score_walk(walk[0].captures, lost, walk[1], ["poses"])
    assert (found["frames with a room %"], found["room ids"], found["walls missing once seen well %"]) == (0, 0, 100)
    assert found["median wall error, cm"] is found["errors within 3 sigma %"] is None


def test_the_plan_draws_right_walls_on_the_true_ones(walk):
    def black(outline):
        captures = walk[0].captures
        plan = draw_plans(captures, {"run": [result(capture, outline) for capture in captures]}, walk[1])
        return (plan.max(axis=2) < 30).sum()

    assert black(BOX) < 0.8 * black(WIDER)


def test_a_stride_keeps_each_frame_with_its_own_time_pose_and_depth(walk, tmp_path):
    recording, _ = read_walk(write_walk(tmp_path), 3)
    assert [capture.timestamp for capture in recording.captures] == pytest.approx(np.arange(0, FRAMES, 3) / 5)
    assert [capture.depth is not None for capture in recording.captures] == [True, False] * 7
    assert np.array_equal(recording.captures[5].true_pose, walk[0].captures[15].true_pose)
    assert np.array_equal(recording.captures[5].image, walk[0].captures[15].image)


def test_a_pose_too_few_is_refused(tmp_path):
    poses = write_walk(tmp_path) / "poses.txt"
    np.savetxt(poses, np.loadtxt(poses)[1:])
    with pytest.raises(InputError, match="40 frames, 39 poses"):
        read_walk(tmp_path)
