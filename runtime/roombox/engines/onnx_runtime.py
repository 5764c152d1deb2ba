"""The ONNX Runtime engine."""

from pathlib import Path

import numpy as np
import onnxruntime

from roombox.engines.models import INPUT_NAME, OUTPUT_NAME, ModelInfo
from roombox.errors import ModelError


class OnnxRuntimeEngine:
    backend = "cpu"

    def __init__(self, path: Path, threads: int | None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"{path} is damaged or not an ONNX model: make it again with `roombox export`") from error
        info = ModelInfo.from_metadata(self._session.get_modelmeta().custom_metadata_map, path)
        self.input_size, self.precision = info.input_size, info.precision

    def infer(self, frame: np.ndarray) -> np.ndarray:
        return self._session.run([OUTPUT_NAME], {INPUT_NAME: frame[None]})[0][0]

    def close(self) -> None:
        del self._session
