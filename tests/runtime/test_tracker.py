"""The public names, with the shipped model."""

import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import roombox
from roombox.commands.demo import CAMERA, CAMERA_HEIGHT, CLIP
from roombox.commands.main import main
from roombox_export.evaluation.metrics import pixel_error

DEMO_ROOM = (5.56, 5.70, 2.52)


def track(frames, **options):
    with roombox.Tracker(**options) as tracker:
        return [tracker.update(frame, timestamp=number / 30) for number, frame in enumerate(frames)]


def findings(results):
    return [{k: v for k, v in result.to_dict().items() if k not in ("age", "timings")} for result in results]


def test_the_demo_room_is_measured_to_a_tenth():
    with roombox.Tracker(camera=roombox.Camera.load(CAMERA), camera_height=CAMERA_HEIGHT) as tracker:
        results = list(tracker.stream(CLIP))
    size = results[-1].room.size
    np.testing.assert_allclose([*sorted(size[:2]), size[2]], DEMO_ROOM, rtol=0.1)
    assert np.mean([result.state == "tracking" for result in results]) > 0.85
    assert all(json.loads(json.dumps(result.to_dict(), allow_nan=False))["version"] == 1 for result in results)


def test_a_loop_of_real_corridors_is_one_map_that_ends_about_where_it_began(shared_data):
    with roombox.Tracker(camera_height=1.5) as tracker:
        results = list(tracker.stream(shared_data / "video" / "office-corridors.mp4"))
    rooms = [result.room for result in results if result.room]
    path = np.array([room.room_from_camera[:2, 3] for room in rooms])
    assert len({room.id for room in rooms}) == 1 and np.mean([result.state == "tracking" for result in results]) > 0.8
    assert np.linalg.norm(path[-1] - path[0]) < 0.15 * np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    assert not any((room.size <= 0).any() for room in rooms)


def test_the_demo_writes_an_annotated_video(tmp_path, demo_frames):
    assert main(["demo", "--output", str(tmp_path / "demo.mp4")]) == 0
    assert cv2.VideoCapture(str(tmp_path / "demo.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(demo_frames)


def test_corners_are_in_source_pixels_at_any_size(demo_frames):
    small = roombox.estimate(demo_frames[45]).layout
    large = roombox.estimate(cv2.resize(demo_frames[45], (3840, 2880), interpolation=cv2.INTER_CUBIC)).layout
    assert large.type == small.type == 5 and large.mask().shape == (2880, 3840)
    assert np.abs(large.corners / 6 - small.corners).max() < 10


def test_grey_and_mirrored_pictures_give_the_same_room(demo_frames):
    image = demo_frames[45]
    mask = roombox.estimate(image).layout.mask()
    assert pixel_error(roombox.estimate(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)).layout.mask(), mask) < 0.05
    assert pixel_error(roombox.estimate(image[:, ::-1]).layout.mask()[:, ::-1], mask) < 0.05


@pytest.mark.parametrize("size", [(64, 48), (640, 480)])
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (128, 0), (255, 0), (10, 4), (128, 20), (128, 200)])
def test_blank_and_noise_frames_are_never_a_room(level, noise, size):
    frames = np.random.default_rng(0).normal(level, noise, (3, *size[::-1], 3)).clip(0, 255).astype(np.uint8)
    for result in track(frames):
        assert result.state != "tracking" and result.reason and result.room is None


def test_a_still_camera_with_noise_holds_its_corners(demo_frames):
    rng = np.random.default_rng(0)
    frames = [(demo_frames[45] + rng.normal(0, 6, (480, 640, 3))).clip(0, 255).astype(np.uint8) for _ in range(20)]
    corners = np.array([result.layout.corners for result in track(frames)])
    assert np.abs(np.diff(corners, axis=0)).max() < 0.0005 * 800


def test_a_stream_finds_what_updates_do_without_running_the_network_on_every_frame():
    with roombox.Tracker() as tracker:
        frames, streamed = zip(*tracker.stream_frames(CLIP), strict=True)
    with roombox.Tracker() as tracker:
        assert findings(streamed) == findings(map(tracker.take, frames))
    assert np.mean(["network" in result.timings for result in streamed]) < 0.6


def test_trackers_in_threads_agree_with_one_alone(demo_frames):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda _: findings(track(demo_frames[:20], threads=1)), range(4)))
    assert together == [findings(track(demo_frames[:20], threads=1))] * 4


def test_size_changes_and_a_clock_that_runs_back_are_followed(demo_frames):
    with roombox.Tracker() as tracker:
        first = tracker.update(demo_frames[0], timestamp=5)
        halved = tracker.update(cv2.resize(demo_frames[1], (320, 240)), timestamp=1)
        cropped = tracker.update(demo_frames[2][:, 100:500], timestamp=1)
    assert halved.room.id == first.room.id and halved.layout.size == (320, 240)
    assert cropped.layout.size == (400, 480)


def test_reset_removes_the_faces_and_close_ends_the_tracker(demo_frames):
    with roombox.Tracker() as tracker:
        first = tracker.update(demo_frames[0])
        tracker.reset()
        assert tracker.update(demo_frames[1]).changes.removed == first.changes.added != ()
    with pytest.raises(roombox.RoomboxError, match="closed"):
        tracker.update(demo_frames[0])
    with pytest.raises(dataclasses.FrozenInstanceError):
        first.state = "lost"


@pytest.mark.parametrize(
    "options",
    [
        {"camera_height": 0},
        {"camera_height": 140},
        {"camera_height": float("nan")},
        {"camera": "camera.yaml"},
        {"room": "room.json"},
        {"timestamp": float("nan")},
        {"gravity": (0, 0, 0)},
        {"gravity": (0, 1)},
        {"depth": np.ones((480, 640), np.uint16)},
        {"depth": np.ones((100, 100))},
        {"depth": np.full((480, 640), 2000.0)},
        {"camera": roombox.Camera(640, 480, 4.2, 4.2, 320, 240)},
        {"world_from_camera": np.full((4, 4), np.nan)},
        {"world_from_camera": np.diag([1, 1, -1, 1])},
    ],
)
def test_a_bad_option_is_named(demo_frames, options):
    with pytest.raises(roombox.InputError, match=next(iter(options))):
        roombox.estimate(demo_frames[0], **options)
