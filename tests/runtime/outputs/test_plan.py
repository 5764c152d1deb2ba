from dataclasses import replace

import numpy as np
import pytest

from roombox import Camera, InputError
from roombox.outputs.drawing import FACE_COLOURS
from roombox.outputs.plan import draw_plan


def pixels_of(plan, colour):
    return np.argwhere((plan == colour).all(axis=2))[:, ::-1]


def view_of(plan):
    return np.argwhere(plan[..., 2].astype(int) - plan[..., 0] > 60)[:, ::-1]


@pytest.mark.parametrize("size", [(480, 480), (900, 300)])
@pytest.mark.parametrize("roll", [0, np.pi / 2])
def test_the_plan_is_to_scale_with_x_right_and_y_up(make_room, size, roll):
    plan = draw_plan(make_room(yaw=0.8, roll=roll), size)
    assert plan.shape == (size[1], size[0], 3)
    walls = pixels_of(plan, FACE_COLOURS["wall"])
    (left, top), (width, height) = walls.min(axis=0), np.ptp(walls, axis=0)
    assert width / height == pytest.approx(5 / 3.5, rel=0.03)
    eye = np.array([left + width / 5, top + height * 2.5 / 3.5])
    assert (plan[round(eye[1]), round(eye[0])] == 255).all()
    x, y = (view_of(plan) - eye).mean(axis=0)
    assert np.arctan2(-y, x) == pytest.approx(0.8, abs=0.06)


def test_a_wider_lens_shows_a_wider_view(make_room):
    room = make_room()
    fisheye = replace(room, camera=Camera(640, 480, 200, 200, 319.5, 239.5, model="fisheye"))
    assert len(view_of(draw_plan(fisheye))) > 1.5 * len(view_of(draw_plan(room)))


@pytest.mark.parametrize(
    ("faces", "scale_source", "expected"),
    [
        (range(6), "depth", ["3.50", "5.00", "3.50", "5.00", "metres"]),
        ([0, 1, 2, 4], "depth", ["3.5+", "5.00", "3.5+", "?", "metres"]),
        ([0, 2], None, ["3.5+", "?", "3.5+", "?", "camera heights"]),
        ([], None, ["?", "?", "?", "?", "camera heights"]),
    ],
)
def test_only_what_was_seen_is_drawn_and_measured(make_room, texts, faces, scale_source, expected):
    plan = draw_plan(make_room(faces, scale_source=scale_source))
    assert [text for text, _, _ in texts] == expected
    assert bool(len(pixels_of(plan, FACE_COLOURS["wall"]))) == bool(faces)


@pytest.mark.parametrize("size", [480, (480, 10), (480.5, 480), (1, 2, 3)])
def test_a_bad_size_is_refused(make_room, size):
    with pytest.raises(InputError, match="width, height"):
        draw_plan(make_room(), size)
