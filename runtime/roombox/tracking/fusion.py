"""Recent frames' maps, averaged after the camera's motion is taken out: steadier than any one, and with no lag."""

from functools import cache, partial

import cv2
import numpy as np

from roombox.engines.maps import FACING
from roombox.layout.box import Boxes, ray_from_pixel, wall_facing
from roombox.solver.evidence import Evidence

MEMORY = 20.0
"""Map pixels of motion over which old maps fade by a factor of e."""
_BORDER = 0.18
"""Within this share of the picture's border the network lacks context, so its maps count for less."""
_BACKWARD = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@cache
def _trust(size: tuple[int, int]) -> np.ndarray:
    x, y = (np.minimum(np.minimum(np.arange(n) + 1, n - np.arange(n)) / (_BORDER * n), 1) for n in size)
    return np.outer(y, x).astype(np.float32)


class Fusion:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._weight = 4 * _trust(evidence.size)
        self._turn, self._step = np.eye(3), np.zeros(3)

    def move(self, turn: np.ndarray, step: np.ndarray) -> None:
        """The camera has turned about its own axes, and stepped along the room's."""
        self._turn, self._step = self._turn @ cv2.Rodrigues(turn)[0], self._step + step

    def add(self, new: Evidence, after: Boxes, shift: float) -> Evidence:
        """Take in a frame, whose box is `after`."""
        size, before, step = new.size, after.rotation[0] @ self._turn.T, self._step
        self._turn, self._step = np.eye(3), np.zeros(3)
        # Parallax is taken to be that of the face in the middle of the picture.
        planes, unproject = after.planes()[0], ray_from_pixel(after.intrinsics[0])
        ahead = planes[(planes @ (size[0] / 2, size[1] / 2, 1)).argmax()]
        rays = before.T @ (after.rotation[0] @ unproject + step[:, None] * ahead)
        warp = partial(cv2.warpPerspective, M=np.linalg.solve(unproject, rays), dsize=size, flags=_BACKWARD)
        old = warp(self.evidence.maps, borderMode=cv2.BORDER_REPLICATE)
        turn = complex(*wall_facing(after.rotation[0])) / complex(*wall_facing(before))
        old[..., FACING].view(np.complex64)[...] *= turn
        fresh = _trust(size) * np.float32(shift)
        self._weight = warp(self._weight) * np.float32(np.exp(-shift / MEMORY)) + fresh
        self.evidence = Evidence(old + (fresh / self._weight)[..., None] * (new.maps - old), new.kinds)
        return self.evidence
