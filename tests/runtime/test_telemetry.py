"""No test here lets ONNX Runtime load with its telemetry on."""

import os
import subprocess
import sys

import pytest

import roombox  # noqa: F401 - before this process loads ONNX Runtime.

VARIABLES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
STOP_AT_IMPORT = """
import os, sys

class Watcher:
    def find_spec(name, *_):
        if name == {library!r}:
            print(os.environ.get({variable!r}), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watcher)
"""
LOADED_FIRST = """
import sys, types
sys.modules["onnxruntime"] = types.SimpleNamespace(disable_telemetry_events=lambda: print("disabled"))
import roombox
"""


def printed(script, **variables):
    unset = {*VARIABLES.values(), "DISABLE_TELEMETRY", "DO_NOT_TRACK"}
    environment = {name: value for name, value in os.environ.items() if name not in unset} | variables
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()


@pytest.mark.parametrize(
    ("library", "script"),
    [
        ("onnxruntime", "import roombox; roombox.Tracker(backend='cpu')"),
        ("onnxruntime", "from roombox.engines.choose import open_engine; open_engine(backend='cuda')"),
        ("onnxruntime", "from roombox_calibration.int8_ranges import cpu_session; cpu_session(b'', None, 1)"),
        ("onnxruntime", "import roombox_export, onnxruntime"),
        ("huggingface_hub", "import roombox_export, huggingface_hub"),
    ],
)
def test_telemetry_is_off_before_the_library_loads(library, script):
    assert printed(STOP_AT_IMPORT.format(library=library, variable=VARIABLES[library]) + script) == "1"


@pytest.mark.parametrize("variable", VARIABLES.values())
@pytest.mark.parametrize(("given", "kept"), [("0", "0"), ("", "1")])
def test_a_value_that_the_user_gave_stays(variable, given, kept):
    assert printed(f"import os, roombox; print(os.environ[{variable!r}])", **{variable: given}) == kept


def test_an_onnx_runtime_that_was_loaded_first_is_told_directly():
    assert hasattr(pytest.importorskip("onnxruntime"), "disable_telemetry_events")
    assert printed(LOADED_FIRST) == "disabled"
    assert printed(LOADED_FIRST, ORT_DISABLE_TELEMETRY="0") == ""


def test_a_hub_that_was_loaded_first_stops_describing_the_machine():
    pytest.importorskip("huggingface_hub")
    script = (
        "from huggingface_hub import constants; before = constants.HF_HUB_DISABLE_TELEMETRY; import roombox;"
        "from huggingface_hub.utils import build_hf_headers;"
        "print(before, 'torch' in build_hf_headers(token=False)['user-agent'])"
    )
    assert printed(script) == "False False"
