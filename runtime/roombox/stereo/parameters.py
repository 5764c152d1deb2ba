"""The energy's learned numbers, and the small file that holds them."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from roombox.errors import InputError
from roombox.files import replacing
from roombox.small_files import excerpt, read_small_file
from roombox.stereo.features import FEATURE_NAMES
from roombox.stereo.hog import CELL, HOG_LENGTH

FORMAT, FORMAT_VERSION = "roombox.stereo", 1
CONTRAST_STEPS = (6.0, 16.0)
"""Grey levels that sort borders into faint, middling and strong."""
_SHAPES = {
    "match_weights": (len(FEATURE_NAMES),),
    "smoothness_weights": (len(CONTRAST_STEPS) + 1,),
    "smoothness_caps": (len(CONTRAST_STEPS) + 1,),
    "texture_weights": (2,),
    "texture_cap": (1,),
    "slant_predictors": (2, HOG_LENGTH),
}
_LARGEST_FILE = 1 << 16
_LARGEST_VALUE = 1e9
_REMEDY = "make one with `roombox calibrate stereo`"


@dataclass(frozen=True, eq=False)
class Parameters:
    match_weights: np.ndarray
    """lambda_k, for each of FEATURE_NAMES."""
    smoothness_weights: np.ndarray
    """lambda_S, for each kind of border."""
    smoothness_caps: np.ndarray
    """tau_S for each pixel of length, for each kind of border."""
    texture_weights: np.ndarray
    """lambda_A and lambda_B. Zeros leave the texture term out."""
    texture_cap: np.ndarray
    """tau_T."""
    slant_predictors: np.ndarray
    """beta_A and beta_B: from HOG to the relative change in disparity across one picture width."""

    def __post_init__(self) -> None:
        for name, shape in _SHAPES.items():
            values = np.array(getattr(self, name), dtype=float)
            if values.shape != shape or not (np.abs(values) < _LARGEST_VALUE).all():
                raise InputError(f"{name} must be finite numbers of shape {shape}: {_REMEDY}")
            if name != "slant_predictors" and (values < 0).any():
                raise InputError(f"{name} must not be negative: {_REMEDY}")
            values.flags.writeable = False
            object.__setattr__(self, name, values)
        if not self.match_weights.any():
            raise InputError(f"match_weights are all zero, so the views would not be compared: {_REMEDY}")

    @staticmethod
    def untrained(texture: bool = True) -> Parameters:
        """Where training starts: weights and caps of 1 (for texture, 1 a HOG cell), and no slant expected."""
        values = {name: np.ones(shape) for name, shape in _SHAPES.items()}
        values["texture_weights"] *= texture
        values["texture_cap"] /= CELL**2
        values["slant_predictors"] *= 0
        return Parameters(**values)

    @staticmethod
    @cache
    def shipped() -> Parameters:
        return Parameters.load(Path(__file__).with_name("parameters.json"))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Parameters:
        data = read_small_file(path, "file of stereo parameters", _LARGEST_FILE)
        try:
            stored = json.loads(data)
            if (stored["format"], stored["version"]) != (FORMAT, FORMAT_VERSION):
                found = f"{excerpt(stored['format'])} version {excerpt(stored['version'])}"
                raise InputError(f"it is {found}, not {FORMAT} version {FORMAT_VERSION}: {_REMEDY}")
            return Parameters(**{name: stored[name] for name in _SHAPES})
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise InputError(f"{path} is damaged or does not hold stereo parameters: {_REMEDY}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        stored: dict[str, object] = {"format": FORMAT, "version": FORMAT_VERSION}
        stored |= {field.name: getattr(self, field.name).round(6).tolist() for field in fields(self)}
        lines = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in stored.items())
        with replacing(Path(path)) as scratch:
            scratch.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def as_parameters(given: Parameters | str | os.PathLike[str] | None) -> Parameters:
    if given is None:
        return Parameters.shipped()
    return given if isinstance(given, Parameters) else Parameters.load(given)
