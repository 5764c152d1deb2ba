"""The frame and maps that a model file carries, which a GPU engine must reproduce before it is trusted."""

import base64
import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roombox.engines.contract import Engine
from roombox.errors import BackendError, ModelError

TOLERANCES = {"fp32": 0.005, "fp16": 0.02, "int8": 0.06}
"""The largest `map_difference` that rounding explains. On a GPU, FP32 means TF32, which keeps 10 bits."""
_METADATA_KEY = "roombox.reference"


def map_difference(maps: np.ndarray, expected: np.ndarray) -> float:
    """The root mean square difference in the channel that differs most; infinite if any value is not finite."""
    difference = float(np.sqrt(np.square(maps - expected).mean(axis=(0, 1)).max()))
    return difference if np.isfinite(difference) else np.inf


@dataclass(frozen=True)
class Reference:
    frame: np.ndarray
    maps: np.ndarray

    def to_metadata(self) -> dict[str, str]:
        archive = io.BytesIO()
        np.savez_compressed(archive, frame=self.frame, maps=self.maps.astype(np.float16))
        return {_METADATA_KEY: base64.b64encode(archive.getvalue()).decode()}

    @staticmethod
    def from_metadata(metadata: Mapping[str, str], path: Path) -> "Reference":
        try:
            with np.load(io.BytesIO(base64.b64decode(metadata[_METADATA_KEY]))) as archive:
                return Reference(archive["frame"], archive["maps"].astype(np.float32))
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ModelError(
                f"{path} has no reference output to check a GPU against: "
                f"add one with `roombox export --model {path} --output FILE`"
            ) from error

    def vouch_for(self, engine: Engine) -> None:
        """Close the engine and raise, unless it reproduces the maps."""
        try:
            difference = map_difference(engine.infer(self.frame), self.maps)
            if difference > TOLERANCES[engine.precision]:
                other = {"int8": 'precision "fp16"', "fp16": 'precision "fp32"', "fp32": 'backend "cpu"'}
                raise BackendError(
                    f"the {engine.backend} engine gives wrong maps at {engine.precision} (off by {difference:.3f}, "
                    f"where rounding explains {TOLERANCES[engine.precision]}): use {other[engine.precision]}"
                )
        except BaseException:
            engine.close()
            raise
