import numpy as np
import pytest

from roombox.layout.layout import Layout
from roombox.outputs.overlay import EDGE_COLOURS, draw_layout, draw_result
from roombox.result import Reason, Result


@pytest.mark.parametrize(("width", "height"), [(640, 480), (900, 1600)])
def test_each_edge_is_drawn_in_its_place_and_colour(width, height):
    image = np.full((height, width, 3), 128, np.uint8)
    corners = np.array([[0.5, 0.6], [0, 0.8], [0.5, 0], [1, 0.8]]) * (width - 1, height - 1)
    layout = Layout.from_corners(4, corners, (width, height))
    drawn = draw_layout(image, layout)
    for edge in layout.edges:
        x, y = edge.points.mean(axis=0).round().astype(int)
        np.testing.assert_allclose(drawn[y, x], EDGE_COLOURS[edge.label], atol=25)
    assert (image == 128).all()


@pytest.mark.parametrize(("width", "height"), [(101, 77), (640, 480), (1081, 1921)])
def test_every_pixel_that_no_line_covers_has_its_own_faces_tint(width, height):
    corners = np.array([[0.43, 0.6], [0, 0.9], [0.5, 0], [1, 0.7]]) * (width - 1, height - 1)
    layout = Layout.from_corners(4, corners, (width, height))
    drawn, mask = draw_layout(np.zeros((height, width, 3), np.uint8), layout), layout.mask()
    tints = {face: np.median(drawn[mask == face], axis=0) for face in np.unique(mask)}
    assert len(np.unique(list(tints.values()), axis=0)) == 3
    for face, tint in tints.items():
        assert not (drawn[mask != face] == tint).all(axis=1).any()


@pytest.mark.parametrize("size", [(32, 48), (96, 160), (480, 640)])
def test_the_reason_shows_without_a_layout(size):
    image = np.full((*size, 3), 128, np.uint8)
    first, second = (draw_result(image, Result("lost", why, None)) for why in (Reason.FEATURELESS, Reason.NO_EDGES))
    assert (first != second).any()
    assert (first[:, -1] == 128).all()
    assert (image == 128).all()
