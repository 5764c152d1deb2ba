"""Named figures, rounded for print. None stands for one that could not be measured."""

import numpy as np
from numpy.typing import ArrayLike

Figures = dict[str, float | None]


def median(values: ArrayLike, factor: float = 1) -> float | None:
    """None where most are unknown, which is to say infinite."""
    return _rounded(factor * np.median(np.ravel(values))) if np.size(values) else None


def largest(values: ArrayLike, factor: float = 1) -> float | None:
    return _rounded(factor * np.max(np.ravel(values))) if np.size(values) else None


def percent(values: ArrayLike) -> float | None:
    """The mean of those that are numbers."""
    known = np.ravel(values)[~np.isnan(np.ravel(values))]
    return _rounded(100 * known.mean()) if known.size else None


def _rounded(value: float) -> float | None:
    return round(float(value), 2) if np.isfinite(value) else None
