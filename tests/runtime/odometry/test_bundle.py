import numpy as np
import pytest

from roombox.geometry.poses import pose_of, rotation_matrix
from roombox.odometry.bundle import Bundle, adjust

RNG = np.random.default_rng(0)
ANCHORS, INVERSE_DEPTHS = RNG.uniform(-0.6, 0.6, (60, 2)), RNG.uniform(0.2, 0.8, 60)
POSES = np.array(
    [pose_of(rotation_matrix(n * np.array([0.02, 0.08, -0.01])), (0.12 * n, 0.02, 0.05 * n)) for n in (1, 2, 3)]
)
NOISE = np.full((3, 1), 0.001)


def seen_from(poses):
    points = np.column_stack([ANCHORS, np.ones(60)]) @ poses[:, :3, :3].transpose(0, 2, 1)
    points = points + INVERSE_DEPTHS[:, None] * poses[:, None, :3, 3]
    return points[..., :2] / points[..., 2:]


def test_known_poses_triangulate_whatever_the_prior():
    seen = seen_from(POSES) + np.random.default_rng(1).normal(0, 0.001, (3, 60, 2))
    seen[0, :20] = np.nan
    found = adjust(Bundle(ANCHORS, seen, NOISE, POSES, np.full((3, 6), 1e-5), np.full(60, 0.3), np.full(60, 0.2)), 4)
    errors = np.abs(found.triangulated - INVERSE_DEPTHS)
    assert (errors < 3 * found.triangulated_sigmas).all() and np.median(found.triangulated_sigmas) < 0.01


def test_known_depths_give_poses_though_a_quarter_of_the_points_move():
    seen, start = seen_from(POSES), np.tile(np.eye(4), (3, 1, 1))
    seen[:, :15, 1] += 0.05
    found = adjust(Bundle(ANCHORS, seen, NOISE, start, np.ones((3, 6)), INVERSE_DEPTHS, 0.02 * INVERSE_DEPTHS), 10)
    np.testing.assert_allclose(found.poses, POSES, atol=0.002)
    assert (found.misses[:, :15] > 0.02).all() and (found.misses[:, 15:] < 0.002).all()


def test_a_turn_on_the_spot_gives_the_focal_length_and_no_depth():
    turns = POSES.copy()
    turns[:, :3, 3] = 0
    sigmas, depths = np.tile([0.1] * 3 + [1e-6] * 3, (3, 1)), np.full(60, 0.4)
    found = adjust(Bundle(1.1 * ANCHORS, 1.1 * seen_from(turns), NOISE, turns, sigmas, depths, depths / 2, 0.3), 5)
    assert np.exp(found.zoom) == pytest.approx(1.1, rel=0.005)
    assert found.triangulated_sigmas.min() > 10
