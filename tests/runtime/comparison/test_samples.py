import itertools

import numpy as np

from roombox.comparison import samples
from roombox.comparison.samples import sample_frames
from roombox.sources.frame import Frame


class Greys:
    def __init__(self, levels, live=False):
        self.levels, self.live, self.closed = levels, live, False

    def __iter__(self):
        return (Frame(np.full((6, 8, 3), level, np.uint8)) for level in self.levels)

    def close(self):
        self.closed = True


def levels(sources, count):
    frames = sample_frames(sources, count, (4, 3))
    assert all(frame.shape == (3, 4, 3) for frame in frames) and all(source.closed for source in sources)
    return [int(frame[0, 0, 0]) for frame in frames]


def test_samples_span_the_source_and_repeat():
    picked = levels([Greys(range(200))], 40)
    assert picked == levels([Greys(range(200))], 40)
    assert len(set(picked)) == 40
    assert np.histogram(picked, 4, (0, 200))[0].min() >= 4


def test_a_long_source_does_not_crowd_out_a_short_one():
    assert sorted(levels([Greys([1] * 100), Greys([2] * 5)], 6)) == [1, 1, 1, 2, 2, 2]


def test_a_live_source_is_watched_for_a_while(monkeypatch):
    monkeypatch.setattr(samples, "LIVE_SECONDS", 0.05)
    assert set(levels([Greys(itertools.repeat(7), live=True)], 3)) == {7}
