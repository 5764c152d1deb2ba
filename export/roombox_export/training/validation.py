"""Figures on data that training never sees, quick enough to take ten times a stage."""

from pathlib import Path

import cv2
import numpy as np

from roombox.engines.maps import MAP_SIZE, shrink
from roombox.layout.evidence import Evidence
from roombox.layout.pio import Solver
from roombox.perception.view import view_of
from roombox_export.data.renders import HELD_OUT, rendered_rooms
from roombox_export.evaluation.metrics import confusion, mean_iou
from roombox_export.evaluation.scoring import score_layout
from roombox_export.evaluation.test_sets import panorama_views, rendered_views
from roombox_export.network.transfer import CLASS_COUNT, Logits, TransferNetwork
from roombox_export.training.frozen_front import FrozenFront
from roombox_export.training.stages import Stage


class Validation:
    """Mean IoU on held-out renders in the first stage; then pixel error on panorama views, or on those renders."""

    def __init__(self, count: int, panoramas: Path | None) -> None:
        self._count = count
        self._cases = panorama_views(panoramas, count) if panoramas else rendered_views(count)
        self._front: FrozenFront | None = None

    def __call__(self, network: TransferNetwork, stage: Stage) -> dict[str, float]:
        if not self._count:
            return {}
        if stage.name == "semantics":
            return {"mIoU %": 100 * self.mean_iou(network)}
        errors = []
        for case in (load() for load in self._cases):
            maps = self._logits(network, case.image).maps()[0].permute(1, 2, 0).contiguous().cpu().numpy()
            view = view_of(case.size, None)
            box = Solver(Evidence(maps), view.lens(MAP_SIZE)).cold()
            errors.append(score_layout(case, view.layout(box, MAP_SIZE, 1.0))[0])
        return {"pixel error %": 100 * float(np.mean(errors))}

    def mean_iou(self, network: TransferNetwork) -> float:
        counts = np.zeros((CLASS_COUNT + 1,) * 2, dtype=int)
        for sample in (load() for load in rendered_rooms(self._count, HELD_OUT)):
            assert sample.classes is not None
            predicted = self._logits(network, sample.image).classes[0].argmax(0).cpu().numpy() + 1
            truth = cv2.resize(sample.classes, predicted.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            counts += confusion(predicted, truth, CLASS_COUNT + 1)
        return mean_iou(counts)

    def _logits(self, network: TransferNetwork, image: np.ndarray) -> Logits:
        self._front = self._front or FrozenFront(network)
        return self._front.logits(shrink(image, network.input_size))
