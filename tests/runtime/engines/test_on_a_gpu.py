"""The GPU backends for real, against the CPU."""

import importlib.util
from contextlib import closing

import pytest

from roombox.comparison.agreement import compare
from roombox.comparison.samples import DEMO_CLIP, sample_frames
from roombox.engines.choose import open_engine
from roombox.engines.contract import NotInstalledError
from roombox.engines.cuda_runtime import gpu_name
from roombox.engines.models import PRECISIONS
from roombox.errors import BackendError


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("backend", ["tensorrt", "cuda"])
def test_the_gpu_agrees_with_the_cpu(backend, precision, request):
    try:
        gpu_name()
    except BackendError as error:
        pytest.skip(f"no CUDA GPU: {error}")
    if backend == "tensorrt" and not importlib.util.find_spec("tensorrt"):
        request.getfixturevalue("tensorrt_rtx")
    try:
        engine = open_engine("fast", backend, precision)
    except NotInstalledError as error:
        pytest.skip(str(error))
    with closing(engine), closing(open_engine("fast", "cpu", "fp32")) as cpu:
        assert (engine.backend, engine.precision) == (backend, precision)
        compare(cpu.infer, engine.infer, sample_frames([DEMO_CLIP], 16, engine.input_size)).require(precision)
