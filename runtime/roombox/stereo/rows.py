"""Corners matched between the views, which show swapped views and rows that do not quite line up."""

import cv2
import numpy as np

from roombox.errors import InputError

_CORNERS = 700
_FARTHEST_ROW = 4.0
_LEAST_MATCHES = 20
_TOLERANCES = (2.0, 1.0, 0.5, 0.3)
_NEGLIGIBLE = 0.1


def check_same_size(left: np.ndarray, right: np.ndarray) -> None:
    if left.shape != right.shape:
        sizes = " and ".join(f"{view.shape[1]}x{view.shape[0]}" for view in (left, right))
        raise InputError(f"the left and right views are {sizes}: give two pictures of one size")


def align_rows(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, float]:
    """The right view moved up or down onto the left's rows, and the RMS of that move in pixels.

    No rectification is perfect, and half a pixel is enough to spoil the match of fine texture.
    """
    points, shifts = _matched_corners(_even_contrast(left), _even_contrast(right))
    if len(points) < _LEAST_MATCHES:
        return right, 0.0
    if (shifts[:, 0] > 0.5).mean() > 0.75:
        raise InputError("things lie further right in the right view than in the left: the views are swapped")
    height, width = right.shape[:2]
    terms = np.column_stack([np.ones(len(points)), points / (width, height) - 0.5])
    drift = np.array([np.median(shifts[:, 1]), 0, 0])
    for tolerance in _TOLERANCES:
        near = terms * (np.abs(terms @ drift - shifts[:, 1]) < tolerance)[:, None]
        # The small ridge keeps the tilt at zero along an axis that the corners do not span.
        drift = np.linalg.solve(near.T @ near + 0.1 * np.eye(3), near.T @ shifts[:, 1])
    size = float(np.sqrt(np.mean((terms @ drift) ** 2)))
    if size < _NEGLIGIBLE:
        return right, size
    warp = np.array([[1, 0, 0], [drift[1] / width, 1 + drift[2] / height, drift[0] - drift[1:].sum() / 2]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(right, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE), size


def _even_contrast(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    detail = grey - cv2.blur(grey, (11, 11))
    return (128 + 40 * detail / (cv2.blur(np.abs(detail), (15, 15)) + 3)).clip(0, 255).astype(np.uint8)


def _matched_corners(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """N x 2 places in the right view, and how far each is from its match in the left."""
    finder = cv2.ORB.create(_CORNERS, nlevels=1, edgeThreshold=16, fastThreshold=35)
    (ours, our_codes), (theirs, their_codes) = (finder.detectAndCompute(view, None) for view in (left, right))
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(our_codes, their_codes) if ours and theirs else ()
    ends = np.array([(ours[m.queryIdx].pt, theirs[m.trainIdx].pt) for m in matches], np.float32).reshape(-1, 2, 2)
    start, guess = ends[np.abs(ends[:, 0, 1] - ends[:, 1, 1]) <= _FARTHEST_ROW].transpose(1, 0, 2).copy()
    if not len(start):
        return start, guess
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        left, right, start, guess.copy(), winSize=(11, 11), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    kept = found.ravel().astype(bool) & (np.abs(end - guess).max(axis=1) < 2)
    return end[kept], (end - start)[kept]
