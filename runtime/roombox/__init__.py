"""The room a camera stands in, live: its walls, floor and ceiling, as corners in the picture and as a box."""

from roombox.camera import Camera
from roombox.errors import BackendError, InputError, ModelError, OutputError, RoomboxError, ScaleError
from roombox.layout.layout import Layout
from roombox.layout.topologies import Region
from roombox.result import Reason, Result
from roombox.room.face import Face
from roombox.room.room import Room
from roombox.stereo.rig import StereoRig
from roombox.tracker import Tracker, estimate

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
    "Tracker",
    "estimate",
]
