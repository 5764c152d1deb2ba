import cv2
import numpy as np
import pytest

from roombox.engines.maps import KINDS, MAP_SIZE, PictureKind
from roombox.geometry.box import room_from_camera
from roombox.perception.inputs import prepare
from roombox.perception.upright import infer_upright, roll_of, up_of
from roombox.sources.frame import Frame


class Echo:
    input_size = (256, 192)

    def infer(self, frame):
        self.seen = frame
        return cv2.resize(frame, MAP_SIZE).astype(np.float32)


@pytest.mark.parametrize(
    ("degrees", "roll"), [(0, 0), (-15, 0), (35, 30), (-50, 315), (100, 90), (180, 180), (-90, 270)]
)
def test_the_network_sees_the_ceiling_at_the_top_and_its_maps_come_back_in_place(degrees, roll):
    assert roll_of(room_from_camera(1, 0.3, np.radians(degrees))[2]) == roll
    y, x = np.indices((192, 256))
    height = 128 + 0.7 * ((x - 127.5) * up_of(roll)[0] + (y - 95.5) * up_of(roll)[1])
    picture, engine = np.dstack([height] * 3).astype(np.uint8), Echo()
    maps = infer_upright(engine, picture, roll, 4 / 3)
    middle = engine.seen[48:144, 64:192, 0].astype(int)
    assert np.ptp(middle, axis=1).max() <= 2 and middle[0, 0] > middle[-1, 0] + 50
    assert np.abs(maps - cv2.resize(picture, MAP_SIZE))[12:36, 16:48].max() <= 2


class HalfSure:
    """Takes the brightest side for the ceiling, and hardly dares to say so."""

    input_size = (256, 192)

    def infer(self, frame):
        sides = {PictureKind.ROOM: frame[0], PictureKind.CEILING_LEFT: frame[:, 0]}
        sides |= {PictureKind.CEILING_BELOW: frame[-1], PictureKind.CEILING_RIGHT: frame[:, -1]}
        maps = np.zeros((*MAP_SIZE[::-1], KINDS.stop), np.float32)
        maps[..., KINDS.start] = 0.9
        maps[..., KINDS.start + max(sides, key=lambda kind: sides[kind].mean())] += 0.1
        return maps


@pytest.mark.parametrize("quarters", range(4))
def test_a_hint_from_the_network_is_enough_to_find_the_way_up(quarters):
    picture = np.linspace(255, 0, 120).astype(np.uint8)[:, None].repeat(160, axis=1)
    assert prepare(Frame(np.rot90(picture, quarters).copy()), HalfSure(), None).upright_maps().roll == 90 * quarters


def test_looking_straight_down_keeps_the_last_roll():
    assert roll_of(np.array([0.05, 0.05, -1]), 90) == 90
