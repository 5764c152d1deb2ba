import numpy as np
import pytest

from roombox import Reason, Result
from roombox.geometry.box import Boxes
from roombox.layout.projection import project
from roombox.outputs.drawing import FACE_COLOURS
from roombox.outputs.overlay import draw_result


def annotated(room, state="tracking", reason=None):
    inverse_distance = 1 / np.array([[4, 2.5, 1, 1, 1.4, 1.2]])
    box = Boxes(room.room_from_camera[None, :3, :3], inverse_distance, room.camera.intrinsics[None])
    image = np.full((room.camera.height, room.camera.width, 3), 128, np.uint8)
    return draw_result(image, Result(state, reason, project(box.planes()[0], room.camera.size), room))


def test_each_edge_gets_its_own_length(make_room, texts):
    annotated(make_room())
    places = {text: x for text, x, _ in texts}
    assert "5.00 x 3.50 x 2.60 m" in places
    assert places["5.00 m"] < places["2.60 m"] < places["3.50 m"]


@pytest.mark.parametrize(
    ("options", "state", "size"),
    [
        ({"faces": [0, 1, 4]}, ("tracking",), "? x ? x ? m"),
        ({"faces": [0, 1, 2, 4, 5], "scale_source": None}, ("tracking",), "5.00 x ? x 2.60 camera heights"),
        ({}, ("limited", Reason.MOTION_LOST), "5.00 x 3.50 x 2.60 m"),
    ],
)
def test_no_edge_is_given_metres_that_are_not_known(make_room, texts, options, state, size):
    annotated(make_room(**options), *state)
    assert [text for text, _, _ in texts if text.endswith(" m") or " x " in text] == [size]


@pytest.mark.parametrize("size", [(320, 240), (240, 320), (3840, 2160)])
def test_the_inset_shows_at_any_size(make_room, size):
    picture = annotated(make_room(size=size))
    corner = picture[-min(size) // 3 :, -min(size) // 3 :]
    assert (corner == FACE_COLOURS["wall"]).all(axis=2).sum() > min(size) / 4


@pytest.mark.parametrize("size", [(16, 16), (400, 20), (64, 64)])
def test_a_tiny_frame_is_not_covered(make_room, size):
    assert (annotated(make_room(size=size)).max(axis=2) > 60).mean() > 0.25
