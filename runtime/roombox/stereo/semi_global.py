"""Semi-global matching over the cost volume, with each path fed by two neighbours (Facciolo et al. 2015)."""

import numpy as np

from roombox.stereo.compiled import kernel

_UNREACHABLE = 8000


@kernel
def aggregate(volume: np.ndarray, grey: np.ndarray, step: int, jumps: np.ndarray, totals: np.ndarray) -> None:
    """Add the path costs from the four corners to int16 `totals`.

    A change of one disparity costs `step`, and a larger one `jumps[difference in grey]`.
    """
    height, width, count = volume.shape
    path = np.full(count + 2, _UNREACHABLE, np.int16)
    small = np.int16(step)
    for corner in range(4):
        down, across = 1 - 2 * (corner // 2), 1 - 2 * (corner % 2)
        # Column x + 1 holds the message of the pixel above until this row overwrites it.
        messages = np.zeros((width + 2, count), np.int16)
        for row in range(height):
            y = row if down > 0 else height - 1 - row
            for column in range(width):
                x = column if across > 0 else width - 1 - column
                here = np.int32(grey[y, x])
                beside = jumps[abs(here - np.int32(grey[y, x - across if column else x]))]
                above = jumps[abs(here - np.int32(grey[y - down if row else y, x]))]
                own, other = np.uint64(x + 1), np.uint64(x + 1 - across)
                least = np.int16(_UNREACHABLE)
                for d in range(count):
                    carried = np.int16(min(messages[other, d], beside) + min(messages[own, d], above))
                    cost = np.int16(np.int16(carried >> 1) + np.int16(volume[y, x, d]))
                    path[d + 1] = cost
                    least = min(least, cost)
                for d in range(count):
                    totals[y, x, d] += path[d + 1]
                for d in range(count):
                    messages[own, d] = min(path[d + 1], np.int16(min(path[d], path[d + 2]) + small)) - least


@kernel
def winners(totals: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Fill in the best disparity of each left pixel, to a fraction, and the best whole one of each right pixel."""
    height, width, count = totals.shape
    mirrored, numbers = np.empty(width + count, np.int32), np.arange(count, dtype=np.int32)
    for y in range(height):
        for x in range(width + count):
            mirrored[x] = 1 << 30
        for x in range(width):
            best, own, landing = np.int32(1 << 30), totals[y, x], mirrored[width - 1 - x :]
            for d in range(count):
                # Cost and disparity in one number make the search a plain minimum.
                packed = np.int32((np.int32(own[d]) << 12) | numbers[d])
                best = min(best, packed)
                landing[d] = min(landing[d], packed)
            d = int(best & 4095)
            left[y, x] = d
            if 0 < d < count - 1:
                below, above = totals[y, x, d - 1] - totals[y, x, d], totals[y, x, d + 1] - totals[y, x, d]
                left[y, x] += 0.5 * (below - above) / max(below + above, 1)
        for x in range(width):
            right[y, x] = mirrored[width - 1 - x] & 4095
