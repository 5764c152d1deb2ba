"""Where roombox keeps what it can make again, and how it writes a file so that a crash cannot damage it."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from roombox.errors import OutputError

_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def cache_folder() -> Path:
    """The per-user cache, or the folder that ROOMBOX_CACHE names."""
    import platformdirs

    return Path(os.environ.get("ROOMBOX_CACHE") or platformdirs.user_cache_dir("roombox"))


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor: it can be written to, but not replaced."""
    # /dev/stdout and /dev/fd/3 look like plain files when the shell has pointed them at one.
    return path.exists() and (not path.is_file() or path.parent in _DESCRIPTOR_FOLDERS)


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failed write into an OutputError."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, which is no fault.
    except OSError as error:
        raise OutputError(f"cannot write {name}: {error.strerror or error}. Choose another place") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes `path`'s place only if the block ends well.

    A symbolic link stays, and its target is replaced. A stream is yielded as it is.
    """
    with writing(path):
        if is_stream(path):
            yield path
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
        try:
            yield scratch
            if target.exists():
                # Or a power cut could leave the name on data that never reached the disk.
                with scratch.open("ab") as file:
                    os.fsync(file.fileno())
                with suppress(OSError):  # FAT and some network shares have no modes.
                    shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def growing(path: Path) -> Iterator[Path]:
    """As `replacing`, but with nothing to lose it yields `path`, which can be watched and outlives a crash."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) if path.exists() and path.stat().st_size else nullcontext(path) as target:
            yield target


def check_space_left(path: Path) -> None:
    """OpenCV keeps quiet when a write does not fit. Then one more byte does not either: OSError."""
    if not is_stream(path):
        with path.open("ab", buffering=0) as file:
            file.write(b"\0")
            file.truncate(file.tell() - 1)
