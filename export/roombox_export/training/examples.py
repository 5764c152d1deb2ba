"""From sources to the tensors of a training step."""

import zlib
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import Dataset

from roombox.engines.maps import CHANNELS, MAP_SIZE
from roombox.files import cache_folder
from roombox_export.data.augment import augment
from roombox_export.data.cache import Arrays, cached
from roombox_export.data.sample import Source
from roombox_export.network.precision import mixed_precision
from roombox_export.network.transfer import TransferNetwork

_CACHED_HARSHNESS = 0.4
"""Few examples can be cached, so fewer of them are spent on bad pictures."""


@dataclass(frozen=True)
class Feed:
    """One source's part in a training mix."""

    name: str
    """Changes when the data does: it keys the cache."""
    source: Source
    share: float
    cached_count: int
    """How many distinct examples a mostly frozen backbone gets from it."""


class Examples(Dataset[Arrays]):
    """An endless mix of feeds. Example i depends only on the seed and i, so a resumed run sees the same ones."""

    def __init__(self, feeds: list[Feed], network: TransferNetwork, seed: int) -> None:
        self._feeds, self._network, self._seed = feeds, network, seed
        self._shares = np.array([feed.share for feed in feeds]) / sum(feed.share for feed in feeds)

    def __getitem__(self, index: int) -> Arrays:
        rng = np.random.default_rng([self._seed, index])
        feed = self._feeds[rng.choice(len(self._feeds), p=self._shares)]
        if self._network.backbone.mostly_frozen:
            return self.with_front(feed, int(rng.integers(feed.cached_count)))
        return self._draw(feed, rng, harshness=1.0)

    def with_front(self, feed: Feed, number: int) -> Arrays:
        """A fixed example of this feed, with the output of the backbone's frozen front."""

        def make() -> Arrays:
            rng = np.random.default_rng([zlib.crc32(feed.name.encode()), number])
            example = self._draw(feed, rng, _CACHED_HARSHNESS)
            network = self._network
            with torch.no_grad(), mixed_precision(network.mean.device):
                frames = torch.from_numpy(example["frames"])[None].to(network.mean.device)
                front = network.backbone.front(network.normalise(frames))
            return example | {"front": front[0].permute(1, 2, 0).float().cpu().numpy()}

        return cached(cache_folder() / "features" / self._network.backbone_name / feed.name / f"{number}.npz", make)

    def _draw(self, feed: Feed, rng: np.random.Generator, harshness: float) -> Arrays:
        sample = augment(feed.source(rng), self._network.input_size, rng, harshness)
        unlabelled = np.full((*MAP_SIZE[::-1], CHANNELS), np.nan, dtype=np.float32)
        return {
            "frames": sample.image,
            "maps": unlabelled if sample.maps is None else sample.maps,
            "classes": np.zeros(MAP_SIZE[::-1], dtype=np.uint8) if sample.classes is None else sample.classes,
        }
