"""Unlabelled photos and video, with a teacher model's maps as their targets."""

import hashlib
from contextlib import closing
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from roombox.engines.choose import open_engine
from roombox.engines.contract import Engine
from roombox.engines.maps import shrink
from roombox.engines.models import find_model
from roombox.errors import InputError
from roombox.files import cache_folder
from roombox.sources.open import open_source
from roombox_export.data.cache import cached, fingerprint
from roombox_export.data.sample import Sample

_LONGER_SIDE = 384


def _read_frames(path: Path, limit: int | None) -> list[bytes]:
    """Up to `limit` frames, evenly spread, as small JPEGs."""
    if not path.exists():
        raise InputError(f"{path} does not exist: give a folder of pictures, a video or a bag")
    frames = []
    with closing(open_source(path)) as source:
        stride = max(source.frame_count / limit, 1) if limit and source.frame_count else 1
        for number, frame in enumerate(source):
            if number >= len(frames) * stride and len(frames) != limit:
                size = np.array(frame.image.shape[1::-1])
                width, height = np.ceil(size * min(_LONGER_SIDE / size.max(), 1)).astype(int).tolist()
                frames.append(cv2.imencode(".jpg", shrink(frame.image, (width, height)))[1].tobytes())
    return frames


class TeacherLabelled:
    """A `Source` over unlabelled frames. The teacher sees each once; its answers are cached."""

    def __init__(self, paths: list[Path], teacher: str, limit: int | None) -> None:
        self._teacher = find_model(teacher)
        self._folder = cache_folder() / "teacher" / fingerprint(self._teacher)
        self._frames = [frame for path in paths for frame in _read_frames(path, limit)]
        self._keys = [hashlib.sha256(frame).hexdigest()[:20] for frame in self._frames]
        self.name = hashlib.sha256("".join([self._folder.name, *self._keys]).encode()).hexdigest()[:12]

    def __len__(self) -> int:
        return len(self._frames)

    def __call__(self, rng: np.random.Generator) -> Sample:
        return self.sample(int(rng.integers(len(self))))

    @cached_property
    def _engine(self) -> Engine:
        # Opened late, so that each loader process gets its own.
        return open_engine(self._teacher, threads=1)

    def sample(self, number: int) -> Sample:
        image = cv2.imdecode(np.frombuffer(self._frames[number], np.uint8), cv2.IMREAD_COLOR)
        assert image is not None
        stored = cached(
            self._folder / f"{self._keys[number]}.npz",
            lambda: {"maps": self._engine.infer(shrink(image, self._engine.input_size))},
        )
        return Sample(image, stored["maps"].astype(np.float32))
