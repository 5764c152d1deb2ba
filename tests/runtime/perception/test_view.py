import cv2
import numpy as np
import pytest

import roombox
from roombox.geometry.box import OUTWARD, Boxes, pixel_grid, room_from_camera
from roombox.perception.view import view_of
from roombox_export import render
from roombox_export.evaluation.metrics import pixel_error

LENSES = [
    roombox.Camera(320, 240, 190, 190, 163, 117, (-0.28, 0.07, 0, 0)),
    roombox.Camera(320, 240, 140, 140, 158, 121, (0.01, -0.002, 0, 0), "fisheye"),
]


def true_faces(camera, box):
    rays = camera.rays(pixel_grid(camera.size)[:2].T)
    return (rays @ (OUTWARD @ box.rotation[0]).T * box.inverse_distance[0]).argmax(axis=1).reshape(240, 320)


@pytest.mark.parametrize("camera", LENSES)
def test_edges_curve_along_the_faces_out_to_the_source_border(camera):
    view = view_of(camera.size, camera)
    box = Boxes(
        room_from_camera(0.2, -0.1, 0.05)[None],
        1 / np.array([[3, 2, 1, 2, 1.4, 1.1]]),
        view.lens((64, 48)).intrinsics[None],
    )
    layout, faces = view.layout(box, (64, 48), 1.0), true_faces(camera, box).astype(np.uint8)
    assert layout.type == 0 and pixel_error(layout.mask(), faces) < 0.001
    borders = cv2.morphologyEx(faces, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    x, y = np.concatenate([edge.points for edge in layout.edges]).round().clip(0, (319, 239)).astype(int).T
    assert borders[y, x].mean() > 0.98
    assert np.minimum(layout.corners, (319, 239) - layout.corners)[1::2].min(axis=1).max() < 1e-6


@pytest.mark.parametrize("camera", LENSES)
def test_a_room_is_found_through_a_distorting_lens(camera):
    rng = np.random.default_rng([1, 167])
    scene = render.random_scene(rng)
    pose = render.walk(scene, rng, (8, 6), 2)[0].room_from_camera
    wide = render.render(scene, render.View(pose, np.array([130, 130, 499.5, 499.5]), (1000, 1000)))
    rays = camera.rays(pixel_grid(camera.size)[:2].T).reshape(240, 320, 3).astype(np.float32)
    image = cv2.remap(wide.image, 130 * rays[..., :2] / rays[..., 2:].clip(0.01) + 499.5, None, cv2.INTER_LINEAR)
    result = roombox.estimate(image, camera=camera)
    assert result.state == "tracking"
    assert pixel_error(result.layout.mask(), true_faces(camera, wide.box)) < 0.12
