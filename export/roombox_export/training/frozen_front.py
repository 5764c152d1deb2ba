"""The output of a backbone that is nearly all frozen. It costs 20 training steps, so it is kept for each frame."""

import copy
import hashlib
from functools import cached_property

import numpy as np
import torch

from roombox.files import cache_folder
from roombox_export.data.cache import Arrays, cached
from roombox_export.network.precision import mixed_precision, working_type
from roombox_export.network.transfer import Logits, TransferNetwork


class FrozenFront:
    def __init__(self, network: TransferNetwork) -> None:
        self._network = network

    def features(self, frame: np.ndarray) -> np.ndarray:
        """Height x width x channels in float16, for a frame of the network's input size."""

        @torch.no_grad()
        def make() -> Arrays:
            images = self._network.normalise(self._tensor(frame)).to(working_type(self._network.mean.device))
            return {"front": self._front(images)[0].permute(1, 2, 0).float().contiguous().cpu().numpy()}

        name = hashlib.sha256(frame.tobytes()).hexdigest()[:20]
        return cached(cache_folder() / "features" / self._network.backbone_name / f"{name}.npz", make)["front"]

    @torch.no_grad()
    def logits(self, frame: np.ndarray) -> Logits:
        """The whole network's answer, whatever its backbone."""
        frames, front = self._tensor(frame), None
        if self._network.backbone.mostly_frozen:
            front = self._tensor(self.features(frame)).float().permute(0, 3, 1, 2)
        with mixed_precision(frames.device):
            return self._network(frames, front).float()

    @cached_property
    def _front(self) -> torch.nn.Module:
        # Autocast would convert all its weights again for each frame.
        return copy.deepcopy(self._network.backbone.front).to(working_type(self._network.mean.device))

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array)[None].to(self._network.mean.device)
