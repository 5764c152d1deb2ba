"""Calibration files. `syntax` parses one, `fields` finds its cameras by `names`, `intrinsics` and `lens` read each."""

from roombox.geometry.camera_files.intrinsics import camera_from_matrix
from roombox.geometry.camera_files.reader import read_camera
from roombox.geometry.camera_files.writer import write_camera

__all__ = ["camera_from_matrix", "read_camera", "write_camera"]
