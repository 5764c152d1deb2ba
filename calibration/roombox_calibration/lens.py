"""Fitting a lens to views of a chessboard."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera, LensModel
from roombox_calibration.chessboard import MOST_VIEWS, BoardViews

LEAST_VIEWS = 4
# Boards that all face one way fit any focal length equally well.
_LEAST_TILT_DEGREES = 10
# As a share of the diagonal: 2 px at 640x480.
_WORST_ERROR = 0.0025
_FISHEYE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-8)
_FISHEYE_STARTS_DEGREES = (180, 120, 70)


@dataclass(frozen=True)
class LensFit:
    camera: Camera
    errors: np.ndarray
    """Each view's RMS distance, in pixels, between its corners and where the camera puts them."""
    normals: np.ndarray
    """Views x 3: the way that the board faced."""

    @property
    def views(self) -> int:
        return len(self.errors)

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))


def fit_lens(views: BoardViews, model: LensModel) -> LensFit:
    columns, rows = views.board
    if len(views.corners) < LEAST_VIEWS:
        raise InputError(
            f"found {len(views.corners)} different views of a {columns}x{rows} board in {views.pictures} pictures, and "
            f"{LEAST_VIEWS} are needed: show the whole board in many places, and give its inner corners with --board"
        )
    board = np.array([(x, y, 0) for y in range(rows) for x in range(columns)], dtype=np.float32)
    spread = np.linspace(0, len(views.corners) - 1, min(len(views.corners), MOST_VIEWS)).round().astype(int)
    corners = np.array(views.corners)[spread]
    fit = _fit(board, corners, views.size, model)
    # A blurred or bent board shows as one view that fits far worse than the rest.
    good = fit.errors <= 3 * np.median(fit.errors)
    if LEAST_VIEWS <= good.sum() < len(good):
        fit = _fit(board, corners[good], views.size, model)
    if np.abs(fit.normals @ fit.normals.T).min() > np.cos(np.radians(_LEAST_TILT_DEGREES)):
        raise InputError("the board faces the same way in every view, which hides the focal length: tilt it all ways")
    if not fit.error <= _WORST_ERROR * np.hypot(*views.size):
        raise InputError(
            f"the best {model} lens misses the corners by {fit.error:.1f} px: use a flat board, sharp pictures and "
            "one zoom setting, and --fisheye for a very wide lens"
        )
    return fit


def _fit(board: np.ndarray, corners: np.ndarray, size: tuple[int, int], model: LensModel) -> LensFit:
    fits = []
    # OpenCV's fisheye fit diverges unless it starts near the true field of view.
    for field_of_view in _FISHEYE_STARTS_DEGREES if model == "fisheye" else (None,):
        try:
            _, matrix, distortion, turns, shifts = _calibrate(board, corners, size, field_of_view)
            (fx, _, cx), (_, fy, cy), _ = matrix
            camera = Camera(*size, fx, fy, cx, cy, tuple(distortion.ravel()), model)
        except (cv2.error, InputError):
            continue
        rotations = np.array([cv2.Rodrigues(turn)[0] for turn in turns])
        misses = camera.pixels(board @ rotations.transpose(0, 2, 1) + np.reshape(shifts, (-1, 1, 3))) - corners
        errors = np.sqrt((misses**2).sum(axis=2).mean(axis=1))
        if np.isfinite(errors).all():
            fits.append(LensFit(camera, errors, rotations[:, :, 2]))
    if not fits:
        raise InputError(f"no {model} lens fits these views: add views with the board tilted, nearer and farther")
    return min(fits, key=lambda fit: fit.error)


def _calibrate(board: np.ndarray, corners: np.ndarray, size: tuple[int, int], field_of_view: float | None) -> Any:
    if field_of_view is None:
        return cv2.calibrateCamera([board] * len(corners), list(corners), size, np.eye(3), np.zeros(5))
    focal_length = max(size) / np.radians(field_of_view)
    start = Camera(*size, focal_length, focal_length, (size[0] - 1) / 2, (size[1] - 1) / 2).matrix
    # OpenCV 5 moved these flags, and renumbered them.
    names: Any = cv2.fisheye if hasattr(cv2.fisheye, "CALIB_FIX_SKEW") else cv2
    flags = names.CALIB_USE_INTRINSIC_GUESS | names.CALIB_RECOMPUTE_EXTRINSIC | names.CALIB_FIX_SKEW
    boards, views = [board[None].astype(float)] * len(corners), list(corners[:, None].astype(float))
    return cv2.fisheye.calibrate(boards, views, size, start, np.zeros(4), flags=flags, criteria=_FISHEYE_UNTIL)
