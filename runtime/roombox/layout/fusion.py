"""Recent frames' maps, averaged after the camera's motion is taken out: steadier than any one, and with no lag."""

from functools import cache, partial

import cv2
import numpy as np

from roombox.engines.maps import FACING
from roombox.geometry.box import Boxes, ray_from_pixel, wall_facing
from roombox.layout.evidence import Evidence

_MEMORY = 20.0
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
        self._evidence = evidence
        self._weight = 4 * _trust(evidence.size)
        self._motion = np.eye(4)

    def move(self, step: np.ndarray) -> None:
        """`step` is the camera's pose in its last one."""
        self._motion = self._motion @ step

    def add(self, new: Evidence, box: Boxes, shift: float) -> Evidence:
        """Take in a frame that shows this box, after `shift` map pixels of motion."""
        size, turn, step = new.size, self._motion[:3, :3], self._motion[:3, 3]
        self._motion = np.eye(4)
        # Parallax is taken to be that of the face in the middle of the picture.
        planes, unproject = box.planes()[0], ray_from_pixel(box.intrinsics[0])
        ahead = planes[(planes @ (size[0] / 2, size[1] / 2, 1)).argmax()]
        homography = np.linalg.solve(unproject, turn @ unproject + step[:, None] * ahead)
        warp = partial(cv2.warpPerspective, M=homography, dsize=size, flags=_BACKWARD)
        old = warp(self._evidence.maps, borderMode=cv2.BORDER_REPLICATE)
        now, before = (complex(*wall_facing(rotation)) for rotation in (box.rotation[0], box.rotation[0] @ turn.T))
        turned = now / before
        old[..., FACING] = old[..., FACING] @ np.array([[turned.real, turned.imag], [-turned.imag, turned.real]])
        fresh = _trust(size) * np.float32(shift)
        self._weight = warp(self._weight) * np.float32(np.exp(-shift / _MEMORY)) + fresh
        self._evidence = Evidence(old + (fresh / self._weight)[..., None] * (new.maps - old), new.kinds)
        return self._evidence
