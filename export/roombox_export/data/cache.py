"""Examples that are slow to make, kept on disk so that a stopped run loses none."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from roombox.files import replacing

Arrays = dict[str, np.ndarray]


def cached(path: Path, make: Callable[[], Arrays]) -> Arrays:
    """The arrays stored at `path`, made first if need be. Floats are kept at half precision."""
    if not path.exists():
        arrays: dict[str, Any] = {
            name: array.astype(np.float16) if array.dtype.kind == "f" else array for name, array in make().items()
        }
        with replacing(path) as scratch:
            np.savez(scratch, **arrays)
    with np.load(path) as stored:
        return dict(stored)


def fingerprint(path: Path, pattern: str = "*") -> str:
    """A short name for the contents of a file, or of all the files under a folder."""
    digest = hashlib.sha256()
    for file in sorted(path.rglob(pattern)) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()[:12]
