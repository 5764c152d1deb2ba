"""Where roombox keeps what it can make again, and how it writes a file so that a crash cannot damage it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roombox.errors import OutputError


def cache_folder() -> Path:
    """The per-user cache, or the folder that ROOMBOX_CACHE names."""
    import platformdirs

    return Path(os.environ.get("ROOMBOX_CACHE") or platformdirs.user_cache_dir("roombox"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes `path`'s place only if the block ends well."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}. Choose another place") from error
