"""The compiled terms against their definitions."""

from dataclasses import replace

import numpy as np
import pytest

from roombox import Camera
from roombox.stereo import Parameters, surface_normals
from roombox.stereo.hog import HOG_LENGTH, MIRRORED, hog
from roombox.stereo.pair import prepare
from roombox.stereo.planes import draw_planes
from roombox.stereo.slant import normals_from_slopes
from roombox.stereo.smoothness import smoothness_energy
from roombox.stereo.volume import CAP, cost_volume


@pytest.fixture
def pair(slanted_pair):
    return prepare(*(np.tile(view, (1, 2)) for view in slanted_pair[:2]), 20)


def test_the_volume_is_the_weighted_squared_difference_of_features(pair):
    weights = np.linspace(0.5, 2, 16)
    volume, unit = cost_volume(pair, weights)
    for d in (1, 9, 20):
        difference = (pair.left_features[..., d:] / 127 - pair.right_features[..., :-d] / 127).transpose(0, 2, 1)
        np.testing.assert_allclose(volume[:, d:, d], np.minimum(difference**2 @ weights / unit, CAP), atol=0.51)


def test_smoothness_sums_capped_gaps_along_borders(pair):
    segments, labels = pair.segments, pair.segments.labels
    planes = np.zeros((len(segments), 3), np.float32)
    planes[:, 0] = np.random.default_rng(0).uniform(0, 3, len(segments))
    disparity = draw_planes(labels, planes)
    gaps = np.concatenate([np.abs(np.diff(disparity, axis=axis)).ravel() for axis in range(2)])
    parameters = replace(Parameters.untrained(), smoothness_weights=[2] * 3, smoothness_caps=[1.5] * 3)
    total = smoothness_energy(segments, planes[:, None], parameters).sum()
    assert total == pytest.approx(np.minimum(2 * gaps, 1.5).sum(), rel=1e-4)


def test_a_mirror_permutes_the_descriptor(slanted_pair):
    grey = slanted_pair[0]
    flipped, plain = hog(grey[:, ::-1].copy())[:, ::-1], hog(grey)
    assert np.abs(flipped - plain[..., MIRRORED]).mean() < 0.1 * np.abs(flipped - plain).mean()


def test_normals_follow_from_the_slope_of_inverse_depth(slanted_pair):
    camera, normal = Camera(200, 120, 150, 160, 90, 70), np.array([0.36, 0.48, 0.8])
    y, x = np.indices((120, 200))
    inverse_distance = np.dstack([(x - 90) / 150, (y - 70) / 160, np.ones(x.shape)]) @ normal
    slopes = normal[:2] / (150, 160) / inverse_distance[..., None]
    np.testing.assert_allclose(normals_from_slopes(slopes, camera) + normal, 0, atol=1e-5)
    floors = replace(Parameters.untrained(), slant_predictors=[np.zeros(HOG_LENGTH), np.ones(HOG_LENGTH)])
    assert surface_normals(slanted_pair[0], camera, parameters=floors)[70, 90, 1] < -0.8
