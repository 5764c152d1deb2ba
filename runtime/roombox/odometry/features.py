"""Finding points in one picture, and the same points in the next. Places are in map pixels."""

from functools import cached_property

import cv2
import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.perception.inputs import GREY_SCALE

_CENTRE = (GREY_SCALE - 1) / 2
_WINDOW = (11, 11)
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_MOST_MISMATCH = 22.0
"""Mean levels of the normalised picture, between a window and its match."""
_FAINT_CORNER, _CLEAR_CORNER, _ABOVE_NOISE = 1e-5, 1e-4, 6.0
"""A corner between the first two counts if it is so much stronger than most of the picture."""
_FEWEST_MATCHES = 9

Described = tuple[np.ndarray, np.ndarray]
"""N places, and their ORB descriptors."""


class Picture:
    """A grey view, and what is worked out from it to match it with others."""

    def __init__(self, grey: np.ndarray) -> None:
        self.grey = grey

    @cached_property
    def normalised(self) -> np.ndarray:
        """Local contrast, which a change of exposure leaves as it was."""
        detail = cv2.subtract(self.grey, cv2.blur(self.grey, (25, 25)), dtype=cv2.CV_32F)
        spread = cv2.blur(np.abs(detail), (25, 25)) + np.float32(1 + 0.04 * cv2.mean(self.grey)[0])
        return cv2.addWeighted(detail / spread, 45, spread, 0, 128, dtype=cv2.CV_8U)

    @cached_property
    def outline(self) -> np.ndarray:
        """Its large shapes at the maps' size, which blur leaves as they were."""
        small = cv2.resize(self.grey, MAP_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
        return cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 5)

    @cached_property
    def descriptors(self) -> Described:
        orb = cv2.ORB.create(300, 1.25, 3, edgeThreshold=16, patchSize=21, fastThreshold=12)
        points, descriptors = orb.detectAndCompute(self.normalised, None)  # type: ignore[call-overload]
        return (np.reshape([point.pt for point in points], (-1, 2)) - _CENTRE) / GREY_SCALE, descriptors


def inside(points: np.ndarray) -> np.ndarray:
    return np.minimum(points - 0.6, np.subtract(MAP_SIZE, 1.6) - points).min(axis=1) > 0


def detect(picture: Picture, taken: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """The best corner of each cell that has no point yet. So spread, they measure the room, not its busiest object."""
    half = cv2.resize(picture.grey, None, fx=0.5, fy=0.5)
    strength = cv2.cornerMinEigenVal(half, 3) * np.float32((128 / max(cv2.mean(half)[0], 32)) ** 2)
    least = np.clip(_ABOVE_NOISE * np.median(strength[::4, ::4]), _FAINT_CORNER, _CLEAR_CORNER)
    width, height = (half.shape[1] - 6) // grid[0], (half.shape[0] - 6) // grid[1]
    cells = strength[3:, 3:][: height * grid[1], : width * grid[0]]
    cells = cells.reshape(grid[1], height, grid[0], width).swapaxes(1, 2).reshape(-1, height * width)
    cell_y, cell_x = np.divmod(np.arange(len(cells)), grid[0])
    y, x = np.divmod(cells.argmax(axis=1), width)
    corners = (np.column_stack([cell_x * width + x, cell_y * height + y]) + 3.5) * 2 / GREY_SCALE - 0.5
    clearance = np.abs(corners @ (1, 1j) - (taken @ (1, 1j))[:, None]).min(axis=0, initial=np.inf)
    wanted = np.flatnonzero((cells.max(axis=1) > least) & (clearance > 0.6 * MAP_SIZE[0] / grid[0]))
    return corners[wanted[np.argsort(-clearance[wanted], kind="stable")][: max(len(cells) - len(taken), 0)]]


def follow(
    before: Picture, after: Picture, points: np.ndarray, guess: np.ndarray, warp: np.ndarray | None = None
) -> np.ndarray:
    """Where each point is now, by Lucas-Kanade from a guess; NaN where it was not found.

    After a large motion a window has another shape. The homography `warp` first gives it roughly that.
    """
    reference = before.normalised
    if warp is not None:
        to_grey = np.array([[GREY_SCALE, 0, _CENTRE], [0, GREY_SCALE, _CENTRE], [0, 0, 1]])
        matrix = to_grey @ warp @ np.linalg.inv(to_grey)
        reference = cv2.warpPerspective(reference, matrix, reference.shape[::-1], borderValue=(128,))
        points = cv2.perspectiveTransform(points[None], warp)[0]
    result, tried = np.full(points.shape, np.nan), np.flatnonzero(inside(guess) & inside(points))
    if len(tried):
        start, found = ((places[tried] * GREY_SCALE + _CENTRE).astype(np.float32) for places in (points, guess))
        found, status, mismatch = cv2.calcOpticalFlowPyrLK(
            reference,
            after.normalised,
            start,
            found,
            winSize=_WINDOW,
            maxLevel=2,
            criteria=_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=3e-4,
        )
        found = (found.astype(float) - _CENTRE) / GREY_SCALE
        good = (status[:, 0] > 0) & (mismatch[:, 0] < _MOST_MISMATCH) & inside(found)
        result[tried[good]] = found[good]
    return result


def overall_shift(before: Picture, after: Picture) -> tuple[np.ndarray, float]:
    """How far the picture as a whole has moved, and the correlation of the part that both then show."""
    width, height = MAP_SIZE
    reach = width * 2 // 5, height * 2 // 5
    padded = cv2.copyMakeBorder(after.outline, reach[1], reach[1], reach[0], reach[0], cv2.BORDER_CONSTANT)
    products = cv2.matchTemplate(padded, before.outline, cv2.TM_CCORR)
    shown = cv2.copyMakeBorder(np.ones_like(after.outline), reach[1], reach[1], reach[0], reach[0], cv2.BORDER_CONSTANT)
    energies = cv2.matchTemplate(shown, before.outline**2, cv2.TM_CCORR) * cv2.matchTemplate(
        padded**2, np.ones_like(before.outline), cv2.TM_CCORR
    )
    scores = products / np.sqrt(np.maximum(energies, 0) + 0.01 * energies.max() + 1)
    _, best, _, (x, y) = cv2.minMaxLoc(scores[1:-1, 1:-1])
    lines = scores[y + 1, x : x + 3], scores[y : y + 3, x + 1]
    fractions = [np.clip((high - low) / (2 * max(2 * peak - low - high, 1e-6)), -1, 1) for low, peak, high in lines]
    return np.array([x + 1, y + 1]) - reach + fractions, best


def correlation(before: Picture, after: Picture, warp: np.ndarray) -> float:
    """Of the part that both show, once the first has gone through a homography."""
    moved, shown = (cv2.warpPerspective(image, warp, MAP_SIZE) for image in (before.outline, np.ones(MAP_SIZE[::-1])))
    other = after.outline * shown
    return float((moved * other).sum() / np.sqrt((moved**2).sum() * (other**2).sum() + 1))


def match(before: Described, after: Described) -> tuple[np.ndarray, np.ndarray] | None:
    """Points that look the same and move together, found with no guess: their indices before, and places after."""
    (first, ours), (second, theirs) = before, after
    if min(len(first), len(second)) < _FEWEST_MATCHES:
        return None
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(ours, theirs, 2)
    rows = np.array([(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < min(0.85 * b.distance, 64)], int)
    if len(rows) < _FEWEST_MATCHES:
        return None
    rows = rows[np.unique(rows[:, 1], return_index=True)[1]]
    if len(rows) < _FEWEST_MATCHES:
        return None
    first, second = first[rows[:, 0]], second[rows[:, 1]]
    # Loose enough to let parallax through.
    agreeing = cv2.estimateAffinePartial2D(first, second, ransacReprojThreshold=4, maxIters=300)[1].ravel() > 0
    return (rows[agreeing, 0], second[agreeing]) if agreeing.sum() >= _FEWEST_MATCHES else None
