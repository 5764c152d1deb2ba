"""Models as the last commit of their first format wrote them."""

import numpy as np
import pytest

import roombox
from roombox.outputs.overlay import draw_result

CORNERS_AT_VERSION_1 = [[328, 134], [0, 8], [639, 67], [329, 343], [54, 479], [639, 421]]


@pytest.mark.parametrize(
    ("name", "precision"), [("fast.onnx", "fp32"), ("fast.onnx", "fp16"), ("fast.int8.onnx", "auto")]
)
def test_they_give_their_layouts_and_say_that_they_have_no_surfaces(version_1_model, demo_frames, name, precision):
    result = roombox.estimate(demo_frames[45], model=version_1_model(name), precision=precision, backend="cpu")
    assert result.state == "tracking"
    np.testing.assert_allclose(result.layout.corners, CORNERS_AT_VERSION_1, atol=4)
    assert (draw_result(demo_frames[45], result) != demo_frames[45]).any(axis=2).mean() > 0.9
    with pytest.raises(roombox.ModelError, match="no surfaces"):
        result.surfaces()
