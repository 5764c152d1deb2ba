"""Turning off the usage reports that ONNX Runtime and the model hub send by default."""

import os
import sys


def opt_out() -> None:
    """Each library reads its variable once, as it loads. One that the host has already loaded is told directly."""
    if _switch_on("ORT_DISABLE_TELEMETRY") and hasattr(sys.modules.get("onnxruntime"), "disable_telemetry_events"):
        # This stops reports of models and runs. Nothing takes back the one that it made at its start.
        sys.modules["onnxruntime"].disable_telemetry_events()
    if _switch_on("HF_HUB_DISABLE_TELEMETRY") and (settings := sys.modules.get("huggingface_hub.constants")):
        vars(settings)["HF_HUB_DISABLE_TELEMETRY"] = True


def _switch_on(variable: str) -> bool:
    """Whether it is on now. A value that the user gave stays."""
    if not os.environ.get(variable):
        os.environ[variable] = "1"
    return os.environ[variable] == "1"
