import pytest

from roombox.mapping.scale import Height, choose_scale
from roombox.settings import Settings


@pytest.mark.parametrize(
    ("heights", "source", "wrong"),
    [
        ({}, None, None),
        ({"camera_height": 1.4, "depth": 1.45, "poses": 1.38}, "depth", None),
        ({"camera_height": 1.4, "depth": 5.6}, "camera_height", ("depth",)),
        ({"camera_height": 1.4, "stereo": 1.85}, None, ()),
        ({"camera_height": 1.4, "stereo": 1.85, "poses": 1.42}, "camera_height", ("stereo",)),
        ({"camera_height": 2.4, "depth": 1.4, "poses": 1.42}, "depth", ("camera_height",)),
        ({"depth": 4.6, "poses": 1.4}, None, ()),
        ({"depth": 1.4, "poses": 140}, "depth", ("poses",)),
        ({"depth": 0.35}, None, ("depth",)),
    ],
)
def test_no_source_is_believed_against_the_others(heights, source, wrong):
    verdict = choose_scale({name: Height(metres, 0.02) for name, metres in heights.items()}, 1.8, Settings())
    assert (verdict.source, verdict.wrong) == (source, wrong or ())
    assert (verdict.complaint is None) == (wrong is None)
    assert wrong is None or all(name in verdict.complaint for name in heights)
