"""What shows at each pixel: the network's coarse answers, carried to one frame and fitted to its picture's edges."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from roombox.engines.maps import LAYOUT_CHANNELS, MAP_SIZE, SURFACES, Surface
from roombox.perception.guided_filter import GuidedFilter

_WORKING_SIZE = (2 * MAP_SIZE[0], 2 * MAP_SIZE[1])
_GUIDE_SIDE = 1024
"""The longest side of the copy whose edges the borders follow."""
_GUIDE_BYTES = 32 << 20
"""For all of one tracker's results that the caller keeps. Past it, the oldest give up their pictures.

More would slow a caller who keeps every result: copying into fresh memory takes as long as the network."""
_AGE_WEIGHTS = (0.35, 0.55, 0.8, 1.0)
"""Of the network's last few answers, oldest first."""
_CHANGED = 14.0
"""Grey levels by which a place may differ, once followed, before an old answer for it stops counting."""
_LEAST_CHANCE = 0.25

ToSource = Callable[[np.ndarray, tuple[int, int]], np.ndarray]
"""Resamples maps of the solved view onto the source picture, shrunk to a size."""


@dataclass(frozen=True, eq=False)
class _Answer:
    grey: np.ndarray
    chances: np.ndarray
    """uint8, of each surface."""


@dataclass(eq=False)
class SurfaceEvidence:
    """All that one result needs to work out its surfaces later, even after its tracker has closed."""

    size: tuple[int, int]
    grey: np.ndarray
    answers: tuple[_Answer, ...]
    to_source: ToSource
    guide: np.ndarray | None

    def labels(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """At the picture's size, or at a smaller one for less work."""
        size = size or self.size
        labels = np.zeros(size[::-1], np.uint8)
        if not self.answers:
            return labels
        chances = self.to_source(self._blend(), _WORKING_SIZE)
        guide = self.guide
        fit = GuidedFilter(guide, _WORKING_SIZE, size) if guide is not None else lambda chance: chance
        best = np.zeros_like(labels)
        for surface, chance in zip(Surface, cv2.split(chances), strict=True):
            if surface is Surface.OTHER or chance.max() > _LEAST_CHANCE:
                score = cv2.resize(cv2.convertScaleAbs(np.maximum(fit(chance), 0), alpha=120), size)
                # Surfaces come in rising order, so the later winner has the larger label.
                cv2.max(labels, (score > best) * np.uint8(surface), labels)
                cv2.max(best, score, best)
        return labels

    def _blend(self) -> np.ndarray:
        """The recent answers, each moved along the optical flow to this frame."""
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(1)
        grid = np.indices(MAP_SIZE[::-1], np.float32)[::-1].transpose(1, 2, 0)
        now = cv2.resize(self.grey, MAP_SIZE)
        total, weights = np.zeros(self.answers[0].chances.shape, np.float32), np.zeros(MAP_SIZE[::-1], np.float32)
        for answer, weight in zip(self.answers, _AGE_WEIGHTS[-len(self.answers) :], strict=True):
            chances, trust = answer.chances, np.ones(MAP_SIZE[::-1], np.float32)
            if answer.grey is not self.grey:
                places = grid + cv2.resize(flow.calc(self.grey, answer.grey, None), MAP_SIZE) / 2  # type: ignore[call-overload]
                chances, then = (
                    cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
                    for image in (chances, cv2.resize(answer.grey, MAP_SIZE))
                )
                change = cv2.blur(cv2.absdiff(now, then).astype(np.float32), (3, 3))
                trust = 1 / (1 + (change / _CHANGED) ** 4)
            total += chances * (weight * trust)[..., None]
            weights += weight * trust
        return total / (255 * weights)[..., None]


class SurfaceHistory:
    """One tracker's recent answers. Taking a frame costs a copy of it; the work is done only if someone asks."""

    def __init__(self) -> None:
        self._answers: deque[_Answer] = deque(maxlen=len(_AGE_WEIGHTS))
        self._guided: deque[weakref.ref[SurfaceEvidence]] = deque()
        self._model_has_surfaces = True

    def forget(self) -> None:
        """The next frame does not follow from the last."""
        self._answers.clear()

    def take(
        self, guide: np.ndarray, size: tuple[int, int], grey: np.ndarray, maps: np.ndarray | None, to_source: ToSource
    ) -> SurfaceEvidence | None:
        """`grey` is the solved view, and `maps` the network's if it ran. None if the model has no surfaces."""
        grey = cv2.resize(grey, _WORKING_SIZE)
        if maps is not None:
            self._model_has_surfaces = maps.shape[2] > LAYOUT_CHANNELS
            if self._model_has_surfaces:
                self._answers.append(_Answer(grey, (255 * maps[..., SURFACES]).astype(np.uint8)))
        if not self._model_has_surfaces:
            return None
        evidence = SurfaceEvidence(size, grey, tuple(self._answers), to_source, guide)
        self._guided.append(weakref.ref(evidence))
        if len(self._guided) * guide.nbytes > _GUIDE_BYTES and (oldest := self._guided.popleft()()):
            oldest.guide = None
        return evidence


def copy_as_guide(image: np.ndarray) -> np.ndarray:
    """The caller may reuse or draw on its own array before it asks for surfaces."""
    step = -(-max(image.shape[:2]) // _GUIDE_SIDE)
    return image.copy() if step == 1 else cv2.resize(image, (-(-image.shape[1] // step), -(-image.shape[0] // step)))
