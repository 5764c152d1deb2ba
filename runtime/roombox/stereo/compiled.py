"""How the matcher's inner loops are compiled."""

from roombox.errors import RoomboxError

try:
    import numba
except ModuleNotFoundError as error:
    raise RoomboxError("stereo matching needs numba: install roombox's `stereo` extra") from error

# Without the GIL, so that keyframes are matched beside the frame loop.
kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
