"""Unlabelled photos and video."""

from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from roombox.engines.maps import shrink
from roombox.errors import InputError
from roombox.sources.open import open_source
from roombox_export.data.sample import Pictures, Sample

_LONGER_SIDE = 384


def read_unlabelled(paths: list[Path], limit: int | None) -> Pictures:
    return [partial(_decoded, frame) for path in paths for frame in _read_frames(path, limit)]


def _decoded(jpeg: bytes) -> Sample:
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert image is not None
    return Sample(image, kind=None)


def _read_frames(path: Path, limit: int | None) -> list[bytes]:
    """Up to `limit` frames, evenly spread, as small JPEGs."""
    if not path.exists():
        raise InputError(f"{path} does not exist: give a folder of pictures, a video or a bag")
    frames: list[bytes] = []
    with closing(open_source(path)) as source:
        stride = max(source.frame_count / limit, 1) if limit and source.frame_count else 1
        for number, frame in enumerate(source):
            if number >= len(frames) * stride and len(frames) != limit:
                size = np.array(frame.image.shape[1::-1])
                width, height = np.ceil(size * min(_LONGER_SIDE / size.max(), 1)).astype(int).tolist()
                frames.append(cv2.imencode(".jpg", shrink(frame.image, (width, height)))[1].tobytes())
    return frames
