import numpy as np
import pytest

from roombox_export import render
from roombox_export.evaluation.routes import find_route, odometry


def test_a_route_is_five_metres_inside_the_room_and_odometry_ends_one_percent_off():
    rng, poses = np.random.default_rng(0), None
    while poses is None:
        scene = render.random_scene(rng)
        poses = find_route(scene, rng, 200, 0.3)
    places = poses[:, :3, 3]
    assert np.linalg.norm(np.diff(places, axis=0), axis=1).sum() == pytest.approx(5, abs=0.03)
    assert (places > 0).all() and (places < scene.size).all()
    straight = np.tile(poses[0], (200, 1, 1))
    straight[:, 0, 3] += np.linspace(0, 5, 200)
    assert np.linalg.norm((odometry(straight) - straight)[-1, :3, 3]) == pytest.approx(0.05, rel=0.02)
