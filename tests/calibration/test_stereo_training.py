from dataclasses import replace

import cv2
import numpy as np
import pytest

from roombox.commands.main import main
from roombox.stereo import Parameters, match
from roombox.stereo.pair import prepare
from roombox.stereo.smoothness import smoothness_energy
from roombox.stereo.texture import texture_energy
from roombox_calibration.stereo.match import match_gradients, update_match
from roombox_calibration.stereo.prior import smoothness_gradients
from roombox_calibration.stereo.texture import texture_gradients


@pytest.fixture(scope="module")
def views():
    """A floor-like plane, and its disparity."""
    right = cv2.GaussianBlur(np.random.default_rng(1).integers(0, 256, (96, 160), dtype=np.uint8), (0, 0), 1)
    right[:, 100:] //= 8
    y, x = np.indices(right.shape, dtype=np.float32)
    truth = 4 + 0.1 * y
    return cv2.remap(right, x - truth, y, cv2.INTER_CUBIC), right, truth


@pytest.fixture(scope="module")
def pair(views):
    return prepare(*views[:2], 16)


@pytest.fixture(scope="module")
def planes(pair):
    return np.random.default_rng(0).normal((8, 0, 0), (0.4, 0.005, 0.005), (len(pair.segments), 3)).astype(np.float32)


def finite_differences(energy, parameters, names, step):
    """By each number's logarithm, or for the predictors, by the number itself."""
    slopes = []
    for name in names:
        values = getattr(parameters, name)
        for change in step * np.eye(values.size).reshape(-1, *values.shape):
            ends = [values + c if name == "slant_predictors" else values * np.exp(c) for c in (change, -change)]
            above, below = (energy(replace(parameters, **{name: end})).sum(dtype=float) for end in ends)
            slopes.append((above - below) / (2 * step))
    return np.array(slopes)


def test_smoothness_gradients_agree_with_finite_differences(pair, planes):
    parameters, names = Parameters.shipped(), ("smoothness_weights", "smoothness_caps")
    slopes = finite_differences(lambda p: smoothness_energy(pair.segments, planes[:, None], p), parameters, names, 1e-4)
    assert (slopes > 0).sum() >= 4
    np.testing.assert_allclose(smoothness_gradients(pair.segments, planes, parameters).sum(axis=0), slopes, rtol=0.01)


def test_texture_gradients_agree_with_finite_differences(pair, planes):
    predictors = np.random.default_rng(0).normal(0, 0.5, Parameters.shipped().slant_predictors.shape)
    parameters = replace(Parameters.untrained(), texture_cap=[0.0005], slant_predictors=predictors)
    planes = planes.astype(float)
    names = "texture_weights", "texture_cap", "slant_predictors"
    slopes = finite_differences(lambda p: texture_energy(pair.patches, planes[:, None], p), parameters, names, 1e-6)
    assert np.abs(slopes).min() > 0
    np.testing.assert_allclose(texture_gradients(pair.patches, planes, parameters).sum(axis=0), slopes, rtol=1e-3)


def test_match_gradients_agree_with_finite_differences():
    left, right = np.random.default_rng(0).uniform(-1, 1, (2, 50, 16))
    parameters = Parameters.shipped()
    slopes = finite_differences(lambda p: (left - right) ** 2 @ p.match_weights, parameters, ["match_weights"], 1e-6)
    gradients = match_gradients(left, right, parameters.match_weights).sum(axis=0)
    np.testing.assert_allclose(gradients, 24 * slopes, rtol=1e-5)


@pytest.mark.parametrize("start", [0.01, 1, 100])
def test_contrastive_divergence_recovers_the_weights_that_made_the_data(start):
    rng, spreads = np.random.default_rng(0), np.linspace(0.1, 0.3, 16)
    parameters = replace(Parameters.untrained(), match_weights=[start] * 16)
    right = rng.normal(0, spreads, (3000, 16)).astype(np.float32)
    for _ in range(24):
        parameters = update_match(0 * right, right, parameters, rng)
    np.testing.assert_allclose(24 * parameters.match_weights, 0.5 / spreads**2, rtol=0.15)


@pytest.fixture
def folder(tmp_path, views, monkeypatch):
    monkeypatch.chdir(tmp_path)
    left, right, truth = views
    for name, image in (("left/0", left), ("right/0", right), ("left/1", left * 0), ("right/1", right * 0)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(f"{name}.png", image)
    (tmp_path / "scene").mkdir()
    cv2.imwrite("scene/im0.png", left)
    cv2.imwrite("scene/im1.png", right)
    (tmp_path / "scene/disp0GT.pfm").write_bytes(b"Pf\n160 96\n-0.004\n" + truth[::-1].astype("<f4").tobytes())
    return tmp_path


@pytest.mark.parametrize("arguments", [".", "scene --supervised"])
def test_the_command_learns_the_slant_of_a_floor_and_repeats_itself(folder, views, arguments):
    for name in ("one.json", "two.json"):
        assert main(f"calibrate stereo {arguments} --rounds 2 -o {name}".split()) == 0
    assert (folder / "one.json").read_text() == (folder / "two.json").read_text()
    assert Parameters.load("one.json").slant_predictors[1].mean() > 0.1
    assert np.median(np.abs(match(*views[:2], parameters="one.json") - views[2])) < 0.15


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [("left", "no stereo pairs"), (". --supervised", "disp0GT.pfm"), (". -o left/0.png", "is an input")],
)
def test_the_command_names_what_is_wrong(folder, capsys, arguments, complaint):
    assert main(f"calibrate stereo {arguments}".split()) == 2
    assert complaint in capsys.readouterr().err
