from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from roombox import Camera, StereoRig
from roombox.geometry.poses import inverse, pose_of


@pytest.fixture(scope="session")
def slanted_pair():
    """A textured slanted plane, with its disparity."""
    right = cv2.GaussianBlur(np.random.default_rng(1).integers(0, 256, (120, 200), dtype=np.uint8), (0, 0), 1)
    y, x = np.indices(right.shape, dtype=np.float32)
    truth = 5 + 0.02 * x + 0.06 * y
    return cv2.remap(right, x - truth, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT), right, truth


@pytest.fixture(scope="session")
def corner():
    """A rig whose cameras are not quite parallel, looking into a corner of a furnished room."""
    from roombox.geometry.box import room_from_camera
    from roombox_export.render import View, random_scene, render

    scene = random_scene(np.random.default_rng(3))
    camera = Camera(400, 300, 250, 250, 199.5, 149.5)
    rig = StereoRig(camera, camera, pose_of(cv2.Rodrigues(np.array([0.01, -0.02, 0.015]))[0], (-0.12, 0.004, 0.002)))
    pose = pose_of(room_from_camera(0.7, -0.15, 0), (*0.35 * scene.size[:2], 1.4))

    def seen_from(place):
        return render(scene, View(place, camera.intrinsics, camera.size))

    right_pose = pose @ inverse(rig.right_from_left)
    late_pose = right_pose @ pose_of(cv2.Rodrigues(np.array([0, 0.02, 0]))[0], (0, 0, 0))
    left = seen_from(pose)
    return SimpleNamespace(
        rig=rig, left=left.image, right=seen_from(right_pose).image, late=seen_from(late_pose).image, box=left.box
    )
