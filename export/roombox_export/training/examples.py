"""From sources to the tensors of a training step."""

import zlib
from dataclasses import dataclass, field

import numpy as np
from torch.utils.data import Dataset

from roombox.engines.maps import LAYOUT_CHANNELS, MAP_SIZE, Surface
from roombox.files import cache_folder
from roombox_export.data.augment import augment, plain
from roombox_export.data.cache import Arrays, cached
from roombox_export.data.sample import Pictures, Sample, Source
from roombox_export.network.transfer import TransferNetwork
from roombox_export.training.frozen_front import FrozenFront

_CACHED_HARSHNESS = 0.6


@dataclass(frozen=True)
class Feed:
    """One source's part in a training mix."""

    name: str
    """Changes when the data does: it keys the cache."""
    source: Source
    share: float
    cached_count: int
    """How many distinct examples a mostly frozen backbone gets from it."""
    pictures: Pictures = field(default_factory=list)
    """The first of those, unchanged: what the backbone makes of them serves again when it teaches."""


class Examples(Dataset[Arrays]):
    """An endless mix of feeds. Example i depends only on the seed and i, so a resumed run sees the same ones."""

    def __init__(self, feeds: list[Feed], network: TransferNetwork, seed: int) -> None:
        self._feeds, self._size, self._seed = feeds, network.input_size, seed
        self._shares = np.array([feed.share for feed in feeds]) / sum(feed.share for feed in feeds)
        self._front = FrozenFront(network) if network.backbone.mostly_frozen else None

    def __getitem__(self, index: int) -> Arrays:
        rng = np.random.default_rng([self._seed, index])
        feed = self._feeds[rng.choice(len(self._feeds), p=self._shares)]
        if self._front:
            return self.with_front(feed, int(rng.integers(feed.cached_count)))
        return _arrays(augment(feed.source(rng), self._size, rng))

    def with_front(self, feed: Feed, number: int) -> Arrays:
        """A fixed example of this feed, with the output of the backbone's frozen front."""

        def make() -> Arrays:
            if number < len(feed.pictures):
                return _arrays(plain(feed.pictures[number](), self._size))
            rng = np.random.default_rng([zlib.crc32(feed.name.encode()), number])
            return _arrays(augment(feed.source(rng), self._size, rng, _CACHED_HARSHNESS))

        assert self._front
        example = cached(cache_folder() / "examples" / "{}x{}".format(*self._size) / feed.name / f"{number}.npz", make)
        return example | {"front": self._front.features(example["frames"])}


def _arrays(sample: Sample) -> Arrays:
    """A label that it lacks is NaN, class 0 or kind -1."""

    def or_unknown(soft: np.ndarray | None, channels: int) -> np.ndarray:
        return np.full((*MAP_SIZE[::-1], channels), np.nan, dtype=np.float32) if soft is None else soft

    return {
        "frames": sample.image,
        "maps": or_unknown(sample.maps, LAYOUT_CHANNELS),
        "surfaces": or_unknown(sample.surfaces, len(Surface)),
        "classes": np.zeros(MAP_SIZE[::-1], dtype=np.uint8) if sample.classes is None else sample.classes,
        "kind": np.array(-1 if sample.kind is None else sample.kind),
    }
