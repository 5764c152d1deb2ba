"""`Result.surfaces()`, behind a stand-in network whose answers are known."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

import roombox
from roombox import Surface
from roombox.engines.maps import KINDS, LAYOUT_CHANNELS, MAP_SIZE, SURFACES, PictureKind
from roombox.outputs.overlay import draw_result
from roombox.perception import surfaces

RUG = (40, 60, 200)


def with_a_rug(image, shift=0):
    """The picture with a red shape on it, and where that is."""
    height, width = image.shape[:2]
    corners = np.array([(0.21, 0.63), (0.47, 0.58), (0.55, 0.83), (0.3, 0.9)]) * (width, height) + (shift, 0)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners.astype(np.int32)], 1) > 0
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return np.where(mask[..., None], np.uint8(RUG), grey), mask


class SeesRed:
    """The real layout maps; and floor, blurred and a little off, wherever the picture is red."""

    def __init__(self, engine, noise=0.0, kind=PictureKind.ROOM):
        self._engine, self.input_size, self._noise, self._kind = engine, engine.input_size, noise, kind
        self._rng = np.random.default_rng(0)
        self.close = engine.close

    def infer(self, frame):
        red = cv2.resize(np.float32(frame[..., 2] > frame[..., 0] + 60.0), MAP_SIZE, interpolation=cv2.INTER_AREA)
        red = cv2.GaussianBlur(np.roll(red, 1, axis=1), (0, 0), 1)
        if self._noise:
            red = np.clip(0.5 + cv2.resize(self._rng.normal(0, self._noise, (6, 8)), MAP_SIZE) + 0.15, 0, 1)
        maps = np.zeros((*MAP_SIZE[::-1], KINDS.stop), np.float32)
        maps[..., :LAYOUT_CHANNELS] = self._engine.infer(frame)[..., :LAYOUT_CHANNELS]
        maps[..., SURFACES][..., Surface.DOOR], maps[..., SURFACES][..., Surface.OTHER] = red, 1 - red
        maps[..., KINDS.start + self._kind] = 1
        return maps


def tracker_that_sees_red(camera=None, **options):
    tracker = roombox.Tracker(threads=1, camera=camera)
    tracker.engine = SeesRed(tracker.engine, **options)
    return tracker


def iou(labels, mask):
    found = labels == Surface.DOOR
    return (found & mask).sum() / (found | mask).sum()


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1081, 1441), (3840, 2160)])
def test_borders_are_the_pictures_own(demo_frames, size):
    image, mask = with_a_rug(cv2.resize(demo_frames[45], size))
    with tracker_that_sees_red() as tracker:
        labels = tracker.update(image).surfaces()
    assert labels.shape == mask.shape and labels.dtype == np.uint8
    assert iou(labels, mask) > 0.97


def test_they_are_in_source_pixels_under_a_distorting_lens(demo_frames):
    image, mask = with_a_rug(demo_frames[45])
    with tracker_that_sees_red(roombox.Camera(640, 480, 300, 300, 330, 235, (0, 0, 0, 0), "fisheye")) as tracker:
        assert iou(tracker.update(image).surfaces(), mask) > 0.95


def test_every_result_has_them_after_the_tracker_closed_and_the_buffer_was_reused(demo_frames):
    buffer, results, masks = np.empty_like(demo_frames[0]), [], []
    with tracker_that_sees_red() as tracker:
        for number in range(9):
            buffer[:], mask = with_a_rug(demo_frames[40 + number], shift=6 * number)
            results.append(tracker.update(buffer, timestamp=number / 30))
            masks.append(mask)
        buffer[:] = 0
        assert not tracker.update(buffer).surfaces().any()
    assert not all("network" in result.timings for result in results)
    assert min(iou(result.surfaces(), mask) for result, mask in zip(results, masks, strict=True)) > 0.9
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(results[4])).surfaces(), results[4].surfaces())


def test_they_flicker_less_than_the_network(demo_frames):
    def flicker(reset):
        labels = []
        with tracker_that_sees_red(noise=0.3) as tracker:
            for number in range(16):
                if reset:
                    tracker.reset()
                labels.append(tracker.update(demo_frames[45], timestamp=number).surfaces())
        return (np.diff(labels[4:], axis=0) != 0).mean()

    assert flicker(reset=False) < 0.5 * flicker(reset=True)


def test_results_that_are_kept_do_not_keep_every_picture(demo_frames, monkeypatch):
    image, mask = with_a_rug(demo_frames[45])
    monkeypatch.setattr(surfaces, "_GUIDE_BYTES", 3 * image.nbytes)
    with tracker_that_sees_red() as tracker:
        results = [tracker.update(image) for _ in range(12)]
    assert len(pickle.dumps(results)) < 4 * image.nbytes
    assert 0.8 < iou(results[0].surfaces(), mask) < iou(results[-1].surfaces(), mask)


def test_the_overlay_tints_only_what_shows(demo_frames):
    image, mask = with_a_rug(demo_frames[45])
    with tracker_that_sees_red() as tracker:
        result = replace(tracker.update(image), layout=None, room=None)
    changed = (draw_result(image, result) != image).any(axis=2)[60:]
    assert changed[mask[60:]].mean() > 0.95 and changed[~mask[60:]].mean() < 0.005


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (PictureKind.NO_ROOM, "not_a_room"),
        (PictureKind.PANORAMA, "panorama"),
        (PictureKind.SIDE_BY_SIDE, "side_by_side"),
        (PictureKind.FISHEYE, "fisheye"),
    ],
)
def test_a_picture_of_another_kind_is_no_room_however_well_a_box_fits(demo_frames, kind, reason):
    with tracker_that_sees_red(kind=kind) as tracker:
        results = [tracker.update(frame) for frame in demo_frames[40:48]]
    assert {(result.state, result.reason, result.room) for result in results} == {("limited", reason, None)}
    assert results[0].reason.advice
