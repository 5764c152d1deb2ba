import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from roombox import InputError
from roombox.stereo import Parameters, match, match_planes


def test_a_slanted_plane_is_found_under_another_exposure(slanted_pair):
    left, right, truth = slanted_pair
    found = match_planes(left, (200 * (right / 255) ** 1.5).astype(np.uint8), max_disparity=24)
    assert found.disparity.dtype == np.float32
    assert np.abs(found.disparity - truth)[:, 16:].mean() < 0.1
    np.testing.assert_allclose(np.median(found.planes[found.segments], axis=(0, 1))[1:], (0.02, 0.06), atol=0.005)
    assert found.confirmed[:, 16:].mean() > 0.9


def test_rows_that_are_off_are_put_right(slanted_pair):
    left, right, truth = slanted_pair
    found = match_planes(left[2:], right[:-2], max_disparity=24)
    assert found.row_error == pytest.approx(2, abs=0.1)
    assert np.abs(found.disparity - truth[2:])[:-3, 16:].mean() < 0.1


def test_the_same_pair_gives_the_same_answer(slanted_pair):
    np.testing.assert_array_equal(match(*slanted_pair[:2]), match(*slanted_pair[:2]))


def test_pairs_that_cannot_be_matched_are_refused(slanted_pair):
    left, right, _ = slanted_pair
    noise = np.random.default_rng(0).integers(126, 131, (2, *left.shape), dtype=np.uint8)
    for views, complaint in (
        ((right, left), "swapped"),
        ((left, right[::-1]), "same moment"),
        ((left * 0, right * 0), "texture"),
        (noise, "texture"),
        ((left, right[1:]), "one size"),
    ):
        with pytest.raises(InputError, match=complaint):
            match(*views, max_disparity=24)


@pytest.mark.parametrize("max_disparity", [0, -3, np.nan, "64"])
def test_a_bad_range_is_refused(slanted_pair, max_disparity):
    with pytest.raises(InputError, match="max_disparity is"):
        match(*slanted_pair[:2], max_disparity=max_disparity)


@pytest.mark.parametrize("shape", [(16, 16), (17, 300)])
def test_the_smallest_pictures_work(shape):
    dots = np.random.default_rng(0).integers(0, 256, (shape[0], shape[1] + 2), dtype=np.uint8)
    assert np.median(match(dots[:, :-2], dots[:, 2:], max_disparity=500)) == pytest.approx(2, abs=0.2)


def test_real_scenes_have_far_fewer_bad_pixels_than_with_sgbm(shared_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    from stereo_scenes import load_scenes, sgbm

    scenes = [scene for scene in load_scenes(shared_data / "stereo/middlebury") if scene.truth.shape[1] < 500]
    ours = sum(scene.errors(match(scene.left, scene.right, max_disparity=scene.max_disparity))[0] for scene in scenes)
    assert ours < 0.65 * sum(scene.errors(sgbm(scene))[0] for scene in scenes)
    with pytest.raises(InputError, match="found in the right one"):
        match(scenes[0].left, cv2.resize(scenes[1].right, scenes[0].truth.shape[::-1]))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"version": 2}, "version 2"), ({"match_weights": [1]}, "shape"), ({"texture_cap": [-1]}, "negative")],
)
def test_parameter_files_are_checked(tmp_path, change, complaint):
    path = tmp_path / "stereo.json"
    Parameters.shipped().save(path)
    np.testing.assert_array_equal(Parameters.load(path).slant_predictors, Parameters.shipped().slant_predictors)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=complaint):
        Parameters.load(path)


def test_without_numba_the_rest_imports_and_stereo_names_its_extra():
    code = "import sys; sys.modules['numba'] = None; import roombox, roombox.commands.run; roombox.stereo.match"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert printed.endswith("install roombox's `stereo` extra\n")
