"""Distillation: a teacher fills in whatever labels a picture lacks."""

import random
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import tqdm

from roombox.engines.maps import FACING, KINDS, LAYOUT_CHANNELS, MAP_SIZE, SURFACES, WALL_MAP, PictureKind, shrink
from roombox.files import cache_folder
from roombox.layout.evidence import Evidence
from roombox.layout.lines import Lines
from roombox.layout.pio import Solver
from roombox.layout.priors import Lens
from roombox_export.data.augment import plain
from roombox_export.data.cache import Arrays, cached, fingerprint
from roombox_export.data.classes import ALLOWED_CLASSES, ALLOWED_SURFACES
from roombox_export.data.sample import Pictures, Sample, maps_from_box
from roombox_export.network.weights import load_weights
from roombox_export.training.frozen_front import FrozenFront

_BOX_SHARE = 0.75
"""Of the target, where the box that the teacher's maps solve to explains them fully: it is the sharper of the two."""
_EXPLAINED, _UNEXPLAINED = 0.03, 0.1
"""The mean gap between those maps and the box's own, over which the box's share falls to nothing."""
_SURE_OF_KIND = 0.9
_LONGER_SIDE = 320


class Teacher:
    def __init__(self, weights: Path, device: torch.device) -> None:
        self.name = fingerprint(weights)
        network = load_weights(weights).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._input_size, self._network = network.input_size, FrozenFront(network)
        self.has_surfaces: bool = network.has_surfaces

    def teach(self, name: str, pictures: Pictures) -> Pictures:
        """The same pictures with every label. It sees each once; its answers are cached under the set's `name`."""
        paths = [cache_folder() / "teacher" / self.name / name / f"{number}.npz" for number in range(len(pictures))]
        answers = [partial(cached, path, partial(self._complete, pictures, n)) for n, path in enumerate(paths)]
        # Each process takes its own order, so that several share the work through the cache.
        for number in tqdm(random.Random().sample(range(len(paths)), len(paths)), "labelling", disable=None):
            if not paths[number].exists():
                answers[number]()
        return [partial(_as_sample, answer) for answer in answers]

    def _complete(self, pictures: Pictures, number: int) -> Arrays:
        sample = pictures[number]()
        known = plain(sample, self._input_size)
        logits = self._network.logits(known.image)
        maps = logits.maps()[0].permute(1, 2, 0).contiguous().cpu().numpy()
        size = np.array(sample.image.shape[1::-1])
        width, height = np.ceil(size * min(_LONGER_SIDE / size.max(), 1)).astype(int).tolist()
        answer = {"image": shrink(sample.image, (width, height)), "maps": _layout(known, maps, (width, height))}
        kind = known.kind
        labels = np.zeros(MAP_SIZE[::-1], np.uint8) if known.classes is None else known.classes
        if self.has_surfaces:
            surfaces = (maps[..., SURFACES] + 1e-4) * ALLOWED_SURFACES[labels]
            answer["surfaces"] = surfaces / surfaces.sum(axis=2, keepdims=True)
            scores = torch.nn.functional.interpolate(logits.classes, MAP_SIZE[::-1], mode="bilinear")[0].cpu().numpy()
            labels = 1 + np.where(ALLOWED_CLASSES[labels], scores.transpose(1, 2, 0), -np.inf).argmax(axis=2)
            sure = [k for k in (PictureKind.ROOM, PictureKind.NO_ROOM) if maps[0, 0, KINDS][k] > _SURE_OF_KIND]
            kind = sure[0] if kind is None and sure else kind
        return answer | {"classes": labels.astype(np.uint8), "kind": np.array(-1 if kind is None else kind)}


def _as_sample(answer: partial[Arrays]) -> Sample:
    arrays = answer()
    surfaces = arrays["surfaces"].astype(np.float32) if "surfaces" in arrays else None
    kind = None if arrays["kind"] < 0 else PictureKind(int(arrays["kind"]))
    return Sample(arrays["image"], arrays["maps"].astype(np.float32), arrays["classes"], surfaces, kind)


def _layout(known: Sample, maps: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The labelled layout, with the teacher's facing if it has none; or the teacher's, sharpened by a solved box."""
    if known.maps is not None:
        guess = np.zeros_like(known.maps)
        guess[..., FACING] = maps[..., FACING] * known.maps[..., WALL_MAP, None]
        return np.where(np.isnan(known.maps), guess, known.maps)
    solver = Solver(Evidence(maps), Lens.of(size, MAP_SIZE))
    box = solver.square_up(solver.cold(), Lines(cv2.cvtColor(known.image, cv2.COLOR_BGR2GRAY), MAP_SIZE))
    layout = maps[..., :LAYOUT_CHANNELS]
    gap = maps_from_box(box, MAP_SIZE) - layout
    return layout + np.interp(np.abs(gap).mean(), (_EXPLAINED, _UNEXPLAINED), (_BOX_SHARE, 0)) * gap
