from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture(scope="session")
def rendered_walk():
    """A little more than one turn in a furnished room, at 10 frames a second, with its truth."""
    from roombox.geometry.camera import Camera
    from roombox_export.render import random_scene, render, walk

    rng = np.random.default_rng(3)
    scene = random_scene(rng)
    views = walk(scene, rng, (256, 192), 100, fps=10)
    renderings = [render(scene, view) for view in views]
    return SimpleNamespace(
        size=scene.size,
        camera=Camera(*views[0].size, *views[0].intrinsics),
        room_from_cameras=[view.room_from_camera for view in views],
        images=[rendering.image for rendering in renderings],
        depths=[rendering.depth for rendering in renderings],
    )


@pytest.fixture(scope="session")
def room_picture(rendered_walk):
    """The frame of that walk that looks most squarely into a corner."""
    poses = np.array(rendered_walk.room_from_cameras)
    to_far_corner = rendered_walk.size[:2] * (poses[:, :2, 3] < rendered_walk.size[:2] / 2) - poses[:, :2, 3]
    return rendered_walk.images[(poses[:, :2, 2] * to_far_corner).sum(axis=1).argmax()]
