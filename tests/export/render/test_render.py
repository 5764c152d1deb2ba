import numpy as np
import pytest

from roombox.geometry.box import face_map, pixel_grid
from roombox_export.render import CLASSES, View, random_scene, random_view, render, walk
from roombox_export.render.views import clearance

SIZE = (64, 48)
FACE_LABELS = np.array([CLASSES.index(name) + 1 for name in ["wall"] * 4 + ["floor", "ceiling"]])


def rendering(seed, samples=1):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng)
    return render(scene, random_view(scene, rng, SIZE), samples)


def test_a_seed_decides_the_picture():
    assert np.array_equal(rendering(1).image, rendering(1).image)
    assert not np.array_equal(rendering(1).image, rendering(2).image)


@pytest.mark.parametrize("seed", range(8))
def test_depth_and_classes_agree_with_the_box(seed):
    result = rendering(seed, samples=1 + seed % 2)
    planes = result.box.planes()[0]
    empty_depth = 1 / (planes @ pixel_grid(SIZE)).max(axis=0).reshape(SIZE[::-1])
    bare = np.isclose(result.depth, empty_depth, rtol=1e-5)
    assert result.image.shape == (*SIZE[::-1], 3)
    assert (result.depth <= empty_depth * 1.0001).all()
    assert bare.mean() > 0.05
    assert (result.classes == FACE_LABELS[face_map(planes, SIZE)])[bare].mean() > 0.995


def test_most_classes_appear():
    labels = np.unique([rendering(seed).classes for seed in range(80)])
    assert len(CLASSES) == 37
    assert set(labels) <= set(range(1, 38))
    assert len(labels) >= 30


@pytest.mark.parametrize("seed", range(8))
def test_walks_stay_clear_and_smooth(seed):
    rng = np.random.default_rng(seed)
    scene, height = random_scene(rng), (1.4, 0.3)[seed % 2]
    poses = np.array([view.room_from_camera for view in walk(scene, rng, SIZE, 200, camera_height=height)])
    positions = poses[:, :3, 3]
    assert np.allclose(positions[:, 2], height)
    assert clearance(scene, positions).min() > 0.15
    assert np.linalg.norm(positions[-1] - positions[0]) > 0.5
    assert np.abs(np.diff(poses, 2, axis=0)).max() < 0.01


def test_impossible_cameras_are_refused():
    rng = np.random.default_rng(0)
    scene = random_scene(rng)
    with pytest.raises(ValueError, match="outside the room"):
        render(scene, View(np.eye(4), np.array([50, 50, 31.5, 23.5]), SIZE))
    with pytest.raises(ValueError, match="camera_height"):
        random_view(scene, rng, SIZE, camera_height=9)


@pytest.mark.parametrize(
    ("seed", "parts", "brightness", "depth"), [(0, 171, 83.94, 1.866), (1, 171, 157.17, 2.825), (2, 261, 100.74, 1.674)]
)
def test_seeds_keep_the_rooms_that_published_figures_were_measured_on(seed, parts, brightness, depth):
    result = rendering(seed)
    assert len(random_scene(np.random.default_rng(seed)).primitives) == parts
    assert result.image.mean() == pytest.approx(brightness, abs=0.02)
    assert result.depth.mean() == pytest.approx(depth, abs=0.002)
