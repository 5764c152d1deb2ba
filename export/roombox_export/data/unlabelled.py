"""Unlabelled photos and video, with a teacher's opinion as their targets."""

import hashlib
import random
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from roombox.engines.maps import CHANNELS, MAP_SIZE, shrink
from roombox.errors import InputError
from roombox.files import cache_folder
from roombox.solver.evidence import Evidence
from roombox.solver.pio import Solver
from roombox.solver.priors import Lens
from roombox.sources.open import open_source
from roombox_export.data.cache import Arrays, cached
from roombox_export.data.sample import Sample, maps_from_box

_LONGER_SIDE = 384
_BOX_SHARE = 0.5
"""Of the target, where the box that the teacher's maps solve to explains them fully: it is the sharper of the two."""
_UNEXPLAINED = 0.12
"""The mean gap between those maps and the box's own at which the box counts for nothing."""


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


class TeacherLabelled:
    """A `Source` over unlabelled frames. The teacher sees each once; its answers are cached under its name."""

    def __init__(
        self, paths: list[Path], limit: int | None, teacher: Callable[[np.ndarray], np.ndarray], teacher_name: str
    ) -> None:
        self._frames = [frame for path in paths for frame in _read_frames(path, limit)]
        keys = [hashlib.sha256(frame).hexdigest()[:20] for frame in self._frames]
        self.name = hashlib.sha256("".join([teacher_name, *keys]).encode()).hexdigest()[:12]
        self._targets = np.empty((len(keys), *MAP_SIZE[::-1], CHANNELS), dtype=np.float16)
        # Each process takes its own order, so that several share the work through the cache.
        for number in tqdm(random.Random().sample(range(len(keys)), len(keys)), "labelling", disable=None):
            path = cache_folder() / "teacher" / teacher_name / f"{keys[number]}.npz"
            self._targets[number] = cached(path, lambda: _label(self._image(number), teacher))["maps"]  # noqa: B023

    def __len__(self) -> int:
        return len(self._frames)

    def __call__(self, rng: np.random.Generator) -> Sample:
        number = int(rng.integers(len(self)))
        return Sample(self._image(number), self._targets[number].astype(np.float32))

    def _image(self, number: int) -> np.ndarray:
        image = cv2.imdecode(np.frombuffer(self._frames[number], np.uint8), cv2.IMREAD_COLOR)
        assert image is not None
        return image


def _label(image: np.ndarray, teacher: Callable[[np.ndarray], np.ndarray]) -> Arrays:
    maps = teacher(image)
    box = Solver(Evidence(maps), Lens.of((image.shape[1], image.shape[0]), MAP_SIZE)).cold()
    gap = maps_from_box(box, MAP_SIZE) - maps
    return {"maps": maps + _BOX_SHARE * max(1 - np.abs(gap).mean() / _UNEXPLAINED, 0) * gap}
