from contextlib import closing

import numpy as np
import pytest

from roombox.engines import models
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.reference import TOLERANCES, Reference, map_difference
from roombox.errors import BackendError


def reference_for(precision):
    path = models.find_model("fast", precision)
    return Reference.from_metadata(Graph.load(path).metadata, path)


@pytest.mark.parametrize("precision", models.PRECISIONS)
def test_fast_reproduces_its_reference_and_comes_from_one_set_of_weights(precision):
    with closing(open_engine("fast", "cpu", precision, 1)) as engine:
        assert engine.precision == precision
        reference_for(precision).vouch_for(engine)
        full = reference_for("fp32")
        assert map_difference(engine.infer(full.frame), full.maps) < TOLERANCES[precision]


@pytest.mark.parametrize(
    "fault",
    [lambda maps: maps[:, ::-1], lambda maps: np.roll(maps, 2, axis=0), lambda maps: maps * [0, 0, 0, 1, 1, 1, 1, 1]],
    ids=["mirrored", "shifted", "no-edges"],
)
def test_even_the_loosest_tolerance_catches_a_faulty_engine(fault, monkeypatch):
    engine = open_engine("fast", "cpu", "int8", 1)
    infer = engine.infer
    monkeypatch.setattr(engine, "infer", lambda frame: fault(infer(frame)))
    with pytest.raises(BackendError, match="wrong maps"):
        reference_for("int8").vouch_for(engine)


def test_everything_for_fast_fits_in_ten_megabytes():
    assert sum(path.stat().st_size for path in models.SHIPPED.glob("fast*")) <= 10e6
