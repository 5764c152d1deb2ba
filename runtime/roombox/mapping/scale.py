"""Sources of metres, checked against one another. Each is compared by the camera height that it gives."""

from typing import NamedTuple

import numpy as np

from roombox.room.room import ScaleSource
from roombox.settings import Settings

_PRECEDENCE: tuple[ScaleSource, ...] = ("depth", "stereo", "camera_height", "poses")
_GROSS = np.log(1.5)
"""No misjudged height or bent rig is so far out: one of the two is in other units."""
_CAMERA_HEIGHTS = (0.03, 12.0)


class Height(NamedTuple):
    metres: float
    sigma: float
    """As a share of it."""


class Verdict(NamedTuple):
    source: ScaleSource | None
    wrong: tuple[ScaleSource, ...] = ()
    """Those that the others outvote, or that give an impossible room."""
    complaint: str | None = None


def choose_scale(heights: dict[ScaleSource, Height], room_in_heights: float | None, settings: Settings) -> Verdict:
    """`room_in_heights` is the ceiling's height over the camera's, where that is well known."""
    lowest, highest = settings.room_heights

    def possible(height: Height) -> bool:
        room = height.metres * room_in_heights if room_in_heights else lowest
        return _CAMERA_HEIGHTS[0] < height.metres < _CAMERA_HEIGHTS[1] and 0.9 * lowest <= room <= highest

    def gap(one: ScaleSource, other: ScaleSource) -> float:
        a, b = heights[one], heights[other]
        return abs(np.log(a.metres / b.metres)) - 2 * np.hypot(a.sigma, b.sigma)

    sound = [source for source in _PRECEDENCE if source in heights and possible(heights[source])]
    allies = {one: [other for other in sound if gap(one, other) < settings.scale_tolerance] for one in sound}
    agreed = max(allies.values(), key=len, default=[])
    if len(agreed) == 1 < len(sound):
        # One against one. A height is hard to give in the wrong units and still get a possible room.
        gross = "camera_height" in sound and all(
            gap("camera_height", s) > _GROSS for s in sound if s != "camera_height"
        )
        agreed = ["camera_height"] if gross else []
    if len(agreed) == len(heights):
        return Verdict(agreed[0] if agreed else None)
    readings = ", ".join(f"{height.metres:.2f} m by {source}" for source, height in heights.items())
    trouble = "the sources of scale disagree" if len(heights) > 1 else "the scale gives an impossible room"
    outcome = f"going by {agreed[0]}" if agreed else "no metres are given"
    wrong = tuple(source for source in heights if source not in (agreed or sound))
    complaint = f"{trouble}: the camera's height is {readings}, so {outcome}. Check units and calibration"
    return Verdict(agreed[0] if agreed else None, wrong, complaint)
