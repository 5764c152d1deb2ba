"""The points being tracked, with where the window's keyframes saw them."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np


@dataclass(eq=False)
class Tracks:
    """N points. Places are in map pixels, and depths are in the latest keyframe."""

    places: np.ndarray
    """N x 2, in the last frame."""
    history: np.ndarray
    """N x keyframes x 2, oldest first; NaN before a point was found."""
    inverse_depths: np.ndarray
    sigmas: np.ndarray
    expected: np.ndarray
    """N x 2: the inverse depth that the map or a depth sensor gives, and its sigma, which may be infinite."""
    proven: np.ndarray
    """It has moved with the others at least once."""

    @staticmethod
    def new(places: np.ndarray, keyframes: int, inverse_depths: np.ndarray, sigmas: np.ndarray) -> Tracks:
        history = np.full((len(places), keyframes, 2), np.nan)
        history[:, -1] = places
        expected = np.tile([0, np.inf], (len(places), 1))
        return Tracks(places, history, inverse_depths, sigmas, expected, np.zeros(len(places), bool))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: np.ndarray) -> Tracks:
        return Tracks(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: Tracks) -> Tracks:
        return Tracks(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def rescale(self, factors: np.ndarray | float) -> None:
        """Multiply the inverse depths."""
        self.inverse_depths, self.sigmas = self.inverse_depths * factors, self.sigmas * factors
        self.expected = self.expected * np.reshape(factors, (-1, 1))
