"""Slanted-plane stereo: `match` for disparity, `match_planes` for the planes too, `surface_normals` from one view."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from roombox.stereo.matcher import Match, match, match_planes
    from roombox.stereo.parameters import Parameters
    from roombox.stereo.slant import surface_normals

__all__ = ["Match", "Parameters", "match", "match_planes", "surface_normals"]
_MODULES = {"Parameters": "parameters", "surface_normals": "slant"}


def __getattr__(name: str) -> Any:
    """On first use, as the matcher needs numba, which is optional and slow to import."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, 'matcher')}"), name)
