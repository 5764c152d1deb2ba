"""Built TensorRT plans, kept per user. A plan is good for one model, one TensorRT version and one kind of GPU."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from roombox.errors import BackendError, OutputError
from roombox.files import cache_folder, replacing

_DIGEST_BYTES = 32


class CacheEntry:
    """A file that holds the plan's SHA-256, then the plan: TensorRT may crash on a damaged one."""

    def __init__(self, model: bytes, tensorrt_version: str, gpu: str) -> None:
        key = hashlib.sha256(f"{tensorrt_version}\n{gpu}\n".encode() + model).hexdigest()[:24]
        self.path = cache_folder() / "tensorrt" / f"{key}.cached-plan"

    def read(self) -> bytes | None:
        """None where it is missing or damaged."""
        try:
            stored = self.path.read_bytes()
        except OSError:
            return None
        digest, plan = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        return plan if hashlib.sha256(plan).digest() == digest else None

    def write(self, plan: bytes) -> None:
        try:
            with replacing(self.path) as scratch:
                scratch.write_bytes(hashlib.sha256(plan).digest() + plan)
        except OutputError as error:
            raise self._unwritable() from error

    @contextmanager
    def building(self) -> Iterator[None]:
        """Wait for any other builder: two at once would spoil the timings by which each picks its kernels."""
        try:
            from filelock import FileLock

            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path.with_name("building.lock")).acquire()
        except ImportError as error:
            raise BackendError("filelock is not installed: install roombox's `tensorrt` extra") from error
        except OSError as error:
            raise self._unwritable() from error
        with lock:
            yield

    def _unwritable(self) -> BackendError:
        return BackendError(
            f"cannot keep TensorRT engines in {self.path.parent}: set ROOMBOX_CACHE to a writable folder"
        )
