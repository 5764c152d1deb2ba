"""The tracker's logic is tested on true maps, so that these tests hold whatever the network has learned."""

from functools import cache

import cv2
import pytest

from roombox.geometry.box import wall_facing
from roombox.perception.inputs import prepare
from roombox.sources.frame import Frame
from roombox_export.data.sample import LABEL_SIZE, maps_from_faces
from roombox_export.evaluation import clips


class TrueMaps:
    input_size = (256, 192)

    def __init__(self, moment):
        faces = cv2.resize(moment.faces, LABEL_SIZE, interpolation=cv2.INTER_NEAREST_EXACT)
        self.maps = maps_from_faces(faces, wall_facing(moment.room_from_camera[:3, :3]))

    def infer(self, frame):
        return self.maps


@cache
def _walk(number):
    clip = clips.walk(number, (256, 192), fov_degrees=90)
    return clip, list(clip.moments())


@pytest.fixture
def walk():
    return _walk(167)


@pytest.fixture
def other_walk():
    return _walk(203)


@pytest.fixture
def see():
    def see(moment, camera, image=None, **inputs):
        return prepare(Frame(moment.image if image is None else image, **inputs), TrueMaps(moment), camera)

    return see
