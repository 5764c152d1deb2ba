"""A layout against its truth."""

import numpy as np

from roombox.layout.layout import Layout
from roombox_export.data.labelled import Case
from roombox_export.evaluation.metrics import corner_error, pixel_error


def score_layout(case: Case, layout: Layout | None) -> tuple[float, float]:
    """Pixel error, and corner error (NaN with no true corners). No layout counts as one face filling the picture."""
    mask, corners = (layout.mask(), layout.corners) if layout else (np.zeros_like(case.mask), np.empty((0, 2)))
    return pixel_error(mask, case.mask), np.nan if case.corners is None else corner_error(
        corners, case.corners, case.size
    )
