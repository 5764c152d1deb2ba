import cv2
import numpy as np
import pytest

from roombox.odometry import features
from roombox.odometry.features import Picture


def texture(seed):
    return cv2.resize(
        np.random.default_rng(seed).integers(40, 180, (40, 60), np.uint8), (480, 320), None, 0, 0, cv2.INTER_CUBIC
    )


def view(right=0, gain=1.0, seed=0, smear=1):
    return Picture(
        cv2.convertScaleAbs(cv2.blur(texture(seed), (smear, 1))[60:252, 60 + right : 316 + right], alpha=gain)
    )


@pytest.mark.parametrize("gain", [0.5, 1, 1.4])
def test_points_are_followed_through_a_change_of_exposure(gain):
    points = features.detect(view(), np.empty((0, 2)), (12, 9))
    moves = features.follow(view(), view(6, gain), points, points) - points
    assert len(points) > 90 and (np.abs(moves - (-1.5, 0)).max(axis=1) < 0.1).mean() > 0.85


def test_new_points_keep_clear_of_old_ones():
    old = features.detect(view(), np.empty((0, 2)), (12, 9))[::2]
    new = features.detect(view(), old, (12, 9))
    assert len(new) > 10 and np.linalg.norm(new[:, None] - old, axis=2).min() > 3


def test_a_blurred_picture_is_followed_as_a_whole_and_another_picture_is_not():
    shift, likeness = features.overall_shift(view(), view(42, smear=13))
    assert np.abs(shift - (-10.5, 0)).max() < 0.3 and likeness > 0.7
    assert features.overall_shift(view(), view(seed=1))[1] < 0.4


def test_matches_need_no_guess():
    indices, after = features.match(view().descriptors, view(120, 0.7).descriptors)
    np.testing.assert_allclose(np.median(after - view().descriptors[0][indices], axis=0), (-30, 0), atol=0.3)
    assert features.match(view().descriptors, view(seed=1).descriptors) is None
