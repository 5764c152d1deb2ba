"""Finding a chessboard, and collecting views of it that differ."""

from __future__ import annotations

import cv2
import numpy as np

from roombox.errors import InputError

MOST_VIEWS = 40
_SEARCH_SIDE = 1280
# As a share of the diagonal. Many copies of one view would outvote the others.
_LEAST_MOVE = 0.02
_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
_REFINE_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)


def find_corners(image: np.ndarray, board: tuple[int, int]) -> np.ndarray | None:
    """The inner corners of a (columns, rows) board in a BGR picture, row by row: N x 2 pixels."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    scale = min(1, _SEARCH_SIDE / max(grey.shape))
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found, corners = cv2.findChessboardCorners(small, board, flags=_SEARCH)
    if not found:
        return None
    grid = ((corners + 0.5) / scale - 0.5).astype(np.float32).reshape(board[1], board[0], 2)
    # A window that reaches a neighbouring corner is pulled toward it.
    spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    reach = max(2, round(0.35 * spacing))
    return cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2), (reach, reach), (-1, -1), _REFINE_UNTIL).reshape(-1, 2)


class BoardViews:
    def __init__(self, board: tuple[int, int]) -> None:
        if not 3 <= min(board) <= max(board) <= 100:
            raise InputError(f"the board is {board[0]}x{board[1]}: give 3 to 100 inner corners each way")
        self.board = board
        self.size = (0, 0)
        self.pictures = 0
        self.corners: list[np.ndarray] = []

    def add(self, image: np.ndarray) -> None:
        """Keep the board in this picture, if it has one in a new place."""
        self.pictures += 1
        corners = find_corners(image, self.board)
        if corners is None:
            return
        height, width = image.shape[:2]
        if self.corners and (width, height) != self.size:
            raise InputError(
                f"the board is in pictures of {self.size[0]}x{self.size[1]} and of {width}x{height}: "
                "use one camera, at one size, held one way up"
            )
        self.size = width, height
        least = _LEAST_MOVE * np.hypot(width, height)
        if all(np.linalg.norm(corners - other, axis=1).mean() > least for other in self.corners):
            self.corners.append(corners)

    def coverage(self) -> float:
        """The share of the picture that lies between the corners seen."""
        return cv2.contourArea(cv2.convexHull(np.concatenate(self.corners))) / (self.size[0] * self.size[1])
