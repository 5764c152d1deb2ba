"""Points of the picture, followed from a reference frame into the present one."""

import cv2
import numpy as np

from roombox.tracking.depths import Depths
from roombox.tracking.sight import GREY_SCALE, Sight

FEWEST_POINTS = 8
_MOST_POINTS = 56
_WINDOW = (11, 11)
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_LEAST_TEXTURE = 2e-4
"""OpenCV's least eigenvalue for a window."""
_FAINT_CORNER, _CLEAR_CORNER = 2e-5, 1.5e-4
_ABOVE_NOISE = 8.0
"""A corner between those two counts if it is this much stronger than most of the picture."""
_MOST_MISMATCH = 20.0
"""Mean grey levels between a window and its match."""
_CENTRE = (GREY_SCALE - 1) / 2
# Spread over a grid, the points measure the room, not its most textured object.
_GRID = (8, 7)


class Flow:
    """Its points are in map pixels."""

    def __init__(self, sight: Sight) -> None:
        self.reference = sight
        self.points = np.empty((0, 2))
        self.first_points = np.empty((0, 2))
        self.first_poses = np.empty((0, 4, 4))
        """Where each point was first seen, and the host's pose then (NaN with none): a baseline to triangulate by."""
        self.depths = Depths()
        self._refill_below = _MOST_POINTS
        self._ready = False

    def ready(self) -> "Flow":
        """Top the points up. This waits for a next frame, so that a lone picture does not pay for it."""
        if not self._ready and len(self.points) < self._refill_below:
            fresh = self._detect()
            pose = self.reference.world_from_camera
            poses = np.broadcast_to(np.nan if pose is None else pose, (len(fresh), 4, 4))
            self.points = np.concatenate([self.points, fresh])
            self.first_points = np.concatenate([self.first_points, fresh])
            self.first_poses = np.concatenate([self.first_poses, poses])
            self._refill_below = max(int(0.75 * len(self.points)), FEWEST_POINTS + 4)
        self._ready = True
        return self

    def _detect(self) -> np.ndarray:
        """The best corner of each grid cell that has no point yet."""
        half = cv2.resize(self.reference.grey, None, fx=0.5, fy=0.5)
        strength = cv2.cornerMinEigenVal(half, 5)
        margin = 4
        width, height = (half.shape[1] - 2 * margin) // _GRID[0], (half.shape[0] - 2 * margin) // _GRID[1]
        cells = strength[margin:, margin:][: height * _GRID[1], : width * _GRID[0]]
        cells = cells.reshape(_GRID[1], height, _GRID[0], width).swapaxes(1, 2).reshape(-1, height * width)
        cell_y, cell_x = np.divmod(np.arange(len(cells)), _GRID[0])
        y, x = np.divmod(cells.argmax(axis=1), width)
        corners = (np.column_stack([cell_x * width + x, cell_y * height + y]) + margin + 0.5) * 2 / GREY_SCALE - 0.5
        taken = (((self.points + 0.5) * GREY_SCALE / 2 - margin) // (width, height)) @ (1, _GRID[0])
        least = np.clip(_ABOVE_NOISE * np.median(strength[::4, ::4]), _FAINT_CORNER, _CLEAR_CORNER)
        wanted = (cells.max(axis=1) > least) & ~np.isin(np.arange(len(cells)), taken)
        return corners[wanted][: _MOST_POINTS + FEWEST_POINTS - len(self.points)]

    def match(self, sight: Sight, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each point is now, starting from a guess; and which of them were found."""
        before, after = ((points * GREY_SCALE + _CENTRE).astype(np.float32) for points in (self.points, guess))
        after, status, mismatch = cv2.calcOpticalFlowPyrLK(
            self.reference.grey,
            sight.grey,
            before,
            after,
            winSize=_WINDOW,
            maxLevel=2,
            criteria=_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=_LEAST_TEXTURE,
        )
        points = (after.astype(float) - _CENTRE) / GREY_SCALE
        return points, (status[:, 0] > 0) & (mismatch[:, 0] < _MOST_MISMATCH) & self.inside(points)

    def inside(self, points: np.ndarray) -> np.ndarray:
        return np.minimum(points - 0.5, np.subtract(self.reference.thumbnail.shape[::-1], 1.5) - points).min(axis=1) > 0

    def overall_shift(self, sight: Sight) -> np.ndarray:
        """A rough guess that needs no prediction, for jerks and gaps."""
        window = cv2.createHanningWindow(sight.thumbnail.shape[::-1], cv2.CV_32F)
        pair = [(image - image.mean()) * window for image in (self.reference.thumbnail, sight.thumbnail)]
        return np.nan_to_num(cv2.phaseCorrelate(pair[0], pair[1])[0])

    def difference(self, sight: Sight) -> float:
        """Mean grey levels between the reference and this frame."""
        return cv2.norm(self.reference.thumbnail, sight.thumbnail, cv2.NORM_L1) / sight.thumbnail.size

    def advance(self, sight: Sight, points: np.ndarray, kept: np.ndarray, depths: Depths) -> None:
        """Make this frame the reference. `depths` are those of the kept points."""
        self.reference, self.depths, self._ready = sight, depths, False
        self.points, self.first_points, self.first_poses = points[kept], self.first_points[kept], self.first_poses[kept]
