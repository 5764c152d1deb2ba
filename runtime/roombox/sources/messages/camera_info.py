"""A Camera from sensor_msgs CameraInfo, of ROS 1 or ROS 2."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from roombox.geometry.box import resize_intrinsics
from roombox.geometry.camera import Camera
from roombox.geometry.camera_files import camera_from_matrix


def camera_from_message(info: Any, *, rectified: bool = False) -> Camera | None:
    """The camera behind the raw images, or behind the `rectified` ones. None where it says it is uncalibrated."""
    ros2 = hasattr(info, "k")
    matrix, projection, distortion = (np.ravel(getattr(info, name)).tolist() for name in ("kpd" if ros2 else "KPD"))
    # Zero is the convention; an identity matrix is a placeholder too, as no focal length is one pixel.
    if matrix[0] in (0, 1):
        return None
    size = info.width, info.height
    if rectified:
        matrix = np.reshape(projection, (3, 4))[:, :3].ravel().tolist() if projection[0] else matrix
        camera = camera_from_matrix(size, matrix, (), "none")
    else:
        camera = camera_from_matrix(size, matrix, distortion, info.distortion_model)
    # The calibration is of the whole sensor; the images are a window of it, with pixels binned.
    window = info.roi.width or info.width, info.roi.height or info.height
    binned = window[0] // (info.binning_x or 1), window[1] // (info.binning_y or 1)
    shifted = camera.intrinsics - (0, 0, info.roi.x_offset, info.roi.y_offset)
    fx, fy, cx, cy = resize_intrinsics(shifted, window, binned)
    return replace(camera, width=binned[0], height=binned[1], fx=fx, fy=fy, cx=cx, cy=cy)


def is_rectified(image_topic: str) -> bool:
    """By image_pipeline's convention: image_rect, image_rect_color, rect/image."""
    return re.search(r"(^|[/_])rect(ified)?($|[/_])", image_topic) is not None


def info_topic_of(image_topic: str) -> str:
    """By image_transport's convention, camera_info lies beside the image."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"
