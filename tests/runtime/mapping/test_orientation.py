import numpy as np
import pytest

from roombox.geometry.poses import pose_of, rotation_matrix, rotation_vector
from roombox.mapping.keyframes import Keyframes
from roombox.mapping.orientation import LinePool, agreement, fit_rotation, turned


def lines(count, seed=0, square=True):
    rng = np.random.default_rng(seed)
    rays = rng.normal((1, 0, 0), 0.4, (count, 3))
    normals = np.cross(rays, np.eye(3)[rng.integers(3, size=count)] if square else rng.normal(size=(count, 3)))
    return np.column_stack(
        [*(rows / np.linalg.norm(rows, axis=1)[:, None] for rows in (normals, rays)), np.ones(count)]
    )


def test_lines_give_the_turn_among_as_many_strays():
    error = np.array([0.03, -0.05, 0.06])
    seen = turned(np.vstack([lines(40), lines(40, 1, square=False)]), rotation_matrix(error))
    turn, information = fit_rotation(seen, 0.1**2 * np.eye(3), 0.005)
    np.testing.assert_allclose(turn, -error, atol=0.01)
    assert np.linalg.eigvalsh(information).max() < 0.005**-2
    assert agreement(seen, rotation_matrix(turn)) > 0.5 > 0.17 > agreement(lines(200, 2, square=False), np.eye(3))


def test_pooled_lines_outvote_one_view_of_something_askew():
    pool = LinePool()
    for seed, yaw in enumerate([0.5, 0.5, 0.5, 0.0]):
        pool.add(turned(lines(30, seed), rotation_matrix(np.array([0, 0, yaw]))))
    turn, best, present = pool.search(4, [])
    assert turn == pytest.approx((0, 0, -0.5), abs=0.01) and best > 1.3 * present


@pytest.mark.parametrize(("drift", "share"), [(0, 1), (1, 0)])
def test_a_correction_turns_earlier_keyframes_as_far_as_they_share_the_error(drift, share):
    keyframes = Keyframes(np.eye(4), 0.01, 10)
    keyframes.add()
    keyframes.predict(pose_of(np.eye(3), (2, 0, 0)), drift, 0)
    keyframes.turn(np.array([0, 0, 0.1]), np.eye(3))
    assert rotation_vector(keyframes.table["rotation"][0])[2] == pytest.approx(0.1 * share, abs=1e-4)
    assert rotation_vector(keyframes.pose[:3, :3])[2] == pytest.approx(0.1)
