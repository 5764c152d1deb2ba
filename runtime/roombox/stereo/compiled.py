"""How inner loops are compiled with numba, and kept between runs where there is a place for them."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from roombox.errors import RoomboxError
from roombox.files import cache_folder

try:
    import numba
    from numba.core.caching import FunctionCache, NullCache
except (ImportError, OSError, AttributeError) as error:  # The last, beside a `coverage` older than 7.6.1.
    fault = "needs numba" if getattr(error, "name", None) == "numba" else f"cannot load numba ({error})"
    raise RoomboxError(f"stereo matching {fault}: install roombox's `stereo` extra") from error


class _DispensableCache(FunctionCache):
    """A full disk, or an entry that a power cut left short, costs only the time to compile."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)


def _cache_for(function: Callable[..., Any]) -> Any:
    """In one of numba's own places, or else in roombox's cache, or else nowhere."""
    settings = vars(numba.config)
    users_folder = settings["CACHE_DIR"]
    try:
        for settings["CACHE_DIR"] in (users_folder, str(cache_folder() / "numba")):
            with suppress(RuntimeError):  # It found no folder that it can write to.
                return _DispensableCache(function)
    finally:
        settings["CACHE_DIR"] = users_folder
    return NullCache()


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, without the GIL, so that keyframes are matched beside the frame loop."""
    compiled: Any = numba.njit(nogil=True, fastmath=True, error_model="numpy", **options)(function)
    # What `cache=True` does, except that it raises where nothing can be written.
    compiled._cache = _cache_for(function)
    return compiled
