"""Finding a model's ONNX file, and the metadata that marks it as ours."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from roombox.errors import ModelError
from roombox.files import cache_folder

FORMAT_VERSION = 2
"""Version 1 has only the layout's channels; version 2 may have surfaces and picture kinds after them."""
INPUT_NAME, OUTPUT_NAME = "frame", "maps"
PRECISIONS = ("fp32", "fp16", "int8")
_METADATA_KEY = "roombox"

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
"""Inside the package once installed; at the top of a checkout."""
ACCURATE_WEIGHTS = (SHIPPED / "accurate.safetensors", SHIPPED / "fast.safetensors")
"""The accurate model blends these two networks."""


@dataclass(frozen=True)
class ModelInfo:
    input_size: tuple[int, int]
    backbone: str
    precision: str = "fp32"

    def to_metadata(self) -> dict[str, str]:
        return {_METADATA_KEY: json.dumps({"version": FORMAT_VERSION} | asdict(self))}

    @staticmethod
    def from_metadata(metadata: Mapping[str, str], path: Path) -> "ModelInfo":
        try:
            stored = json.loads(metadata[_METADATA_KEY])
            if stored["version"] > FORMAT_VERSION:
                raise ModelError(f"{path} is a version {stored['version']} model: upgrade roombox to run it")
            width, height = stored["input_size"]
            if stored["precision"] not in PRECISIONS:
                raise ValueError(stored["precision"])
            return ModelInfo((width, height), stored["backbone"], stored["precision"])
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(f"{path} is not a roombox model: make one with `roombox export`") from error

    def require(self, precision: str, path: Path) -> None:
        if precision not in ("auto", self.precision):
            remedy = (
                f"make an int8 model with `roombox calibrate int8 SOURCE --model {path} --output FILE`"
                if (self.precision, precision) == ("fp32", "int8")
                else "leave the precision at auto, or give the fp32 model"
            )
            raise ModelError(f"{path} is an {self.precision} model and cannot run at {precision}: {remedy}")


def damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is damaged or not an ONNX model: make it again with `roombox export`")


def accurate_path() -> Path:
    """Where `roombox export --model accurate` puts its file. New shipped weights get a new name."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in ACCURATE_WEIGHTS)).hexdigest()[:12]
    return cache_folder() / "models" / f"accurate-{digest}.onnx"


def find_model(model: str | os.PathLike[str], precision: str = "auto") -> Path:
    """The ONNX file for "fast", "accurate" or a path. FP16 needs no file of its own: it is derived from FP32."""
    if model == "accurate":
        path = accurate_path()
        if not path.is_file():
            raise ModelError(
                "the accurate model has not been built here yet: "
                "install roombox's `train` extra and run `roombox export --model accurate` once"
            )
        return path
    fast = SHIPPED / ("fast.int8.onnx" if precision == "int8" else "fast.onnx")
    path = fast if model == "fast" else Path(model)
    if not path.is_file():
        raise ModelError(f'model {path} is not a file: use "fast", "accurate" or the path of an ONNX file')
    return path
