"""The room a camera stands in, live: its walls, floor and ceiling, as corners in the picture and as a box."""

import importlib
from typing import TYPE_CHECKING, Any

from roombox import telemetry
from roombox.errors import BackendError, InputError, ModelError, OutputError, RoomboxError, ScaleError

if TYPE_CHECKING:
    from roombox.engines.maps import Surface
    from roombox.geometry.camera import Camera
    from roombox.layout.layout import Layout
    from roombox.layout.topologies import Region
    from roombox.result import Reason, Result
    from roombox.room.face import Face
    from roombox.room.room import Room
    from roombox.sources.open import open_source
    from roombox.stereo.rig import StereoRig
    from roombox.tracker import Tracker, estimate

# Here, so that it comes before every import of ours.
telemetry.opt_out()

# Imported on first use, so that `roombox doctor` can start where numpy or OpenCV is broken.
_MODULES = {
    "Camera": "geometry.camera",
    "Face": "room.face",
    "Layout": "layout.layout",
    "Reason": "result",
    "Region": "layout.topologies",
    "Result": "result",
    "Room": "room.room",
    "StereoRig": "stereo.rig",
    "Surface": "engines.maps",
    "Tracker": "tracker",
    "estimate": "tracker",
    "open_source": "sources.open",
}

__all__ = [
    "BackendError",
    "Camera",
    "Face",
    "InputError",
    "Layout",
    "ModelError",
    "OutputError",
    "Reason",
    "Region",
    "Result",
    "Room",
    "RoomboxError",
    "ScaleError",
    "StereoRig",
    "Surface",
    "Tracker",
    "estimate",
    "open_source",
]


def __getattr__(name: str) -> Any:
    if name == "stereo":
        return importlib.import_module("roombox.stereo")
    if name not in _MODULES:
        raise AttributeError(f"module 'roombox' has no attribute {name!r}")
    return getattr(importlib.import_module(f"roombox.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
