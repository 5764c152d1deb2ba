"""A room as six planes, and what a pinhole camera inside it sees of them.

A plane's inverse depth is linear in homogeneous pixels, so three numbers describe a face in a picture. The face
seen at a pixel is the one with the largest inverse depth, and an edge is where two faces tie.
"""

from dataclasses import dataclass

import numpy as np

# Faces 0-3 are the walls at +x, +y, -x and -y: seen from inside, each is left of the one before.
FLOOR, CEILING = 4, 5
OUTWARD = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, -1], [0, 0, 1]], dtype=float)

WALL_FLOOR, WALL_WALL, WALL_CEILING = range(3)
EDGE_FACES = np.array(
    [(FLOOR, wall) for wall in range(4)]
    + [((wall + 1) % 4, wall) for wall in range(4)]
    + [(CEILING, wall) for wall in range(4)]
)
EDGE_KINDS = np.repeat([WALL_FLOOR, WALL_WALL, WALL_CEILING], 4)
# 12 x 6: +1 for an edge's first face, -1 for its second.
EDGE_SIGNS = np.eye(6)[EDGE_FACES[:, 0]] - np.eye(6)[EDGE_FACES[:, 1]]

# An edge's line, then the four half-planes in which its faces hide each other face.
_EDGE_TESTS = np.array(
    [
        [np.eye(6)[first] - np.eye(6)[other] for other in [second, *sorted(set(range(6)) - {first, second})]]
        for first, second in EDGE_FACES
    ]
).reshape(60, 6)
_TINY = 1e-12


def room_from_camera(yaw: float, pitch: float, roll: float) -> np.ndarray:
    """The rotation of a camera turned left from +x, tilted up and rolled clockwise, in radians."""
    forward = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    level_right = np.array([np.sin(yaw), -np.cos(yaw), 0.0])
    right = np.cos(roll) * level_right + np.sin(roll) * np.cross(forward, level_right)
    return np.column_stack([right, np.cross(forward, right), forward])


def ray_from_pixel(intrinsics: np.ndarray) -> np.ndarray:
    """Inverse camera matrices, ... x 3 x 3, from ... x (fx, fy, cx, cy)."""
    matrix = np.zeros((*intrinsics.shape[:-1], 9))
    matrix[..., 0:5:4] = 1 / intrinsics[..., :2]
    matrix[..., 2:6:3] = -intrinsics[..., 2:] / intrinsics[..., :2]
    matrix[..., 8] = 1
    return matrix.reshape(*intrinsics.shape[:-1], 3, 3)


def resize_intrinsics(intrinsics: np.ndarray, size: tuple[int, int], new_size: tuple[int, int]) -> np.ndarray:
    """(fx, fy, cx, cy) after the picture is resized; sizes are (width, height)."""
    x, y = new_size[0] / size[0], new_size[1] / size[1]
    return intrinsics * (x, y, x, y) + (0, 0, (x - 1) / 2, (y - 1) / 2)


def pixel_grid(size: tuple[int, int]) -> np.ndarray:
    """Every pixel as a homogeneous column, row by row: 3 x (height * width)."""
    y, x = np.indices(size[::-1], dtype=np.float32).reshape(2, -1)
    return np.stack([x, y, np.ones_like(x)])


@dataclass(frozen=True)
class Boxes:
    """N box-shaped rooms, each with the camera that looks at it."""

    rotation: np.ndarray
    """N x 3 x 3, room from camera."""
    inverse_distance: np.ndarray
    """N x 6: one over the camera's distance to each face."""
    intrinsics: np.ndarray
    """N x (fx, fy, cx, cy)."""

    def __len__(self) -> int:
        return len(self.inverse_distance)

    def __getitem__(self, rows: np.ndarray | list[int] | slice) -> "Boxes":
        return Boxes(self.rotation[rows], self.inverse_distance[rows], self.intrinsics[rows])

    def resized(self, size: tuple[int, int], new_size: tuple[int, int]) -> "Boxes":
        """The same views in a resized picture."""
        return Boxes(self.rotation, self.inverse_distance, resize_intrinsics(self.intrinsics, size, new_size))

    def planes(self) -> np.ndarray:
        """N x 6 x 3: each face's inverse depth as a linear function of (x, y, 1)."""
        return self.inverse_distance[:, :, None] * (OUTWARD @ self.rotation @ ray_from_pixel(self.intrinsics))


def wall_facing(rotation: np.ndarray) -> np.ndarray:
    """... x 2: cosine and sine of twice the angle from the camera's heading leftward to wall 0.

    Doubling makes opposite walls equal and neighbouring walls opposite, whatever their numbers.
    """
    heading = np.arctan2(rotation[..., 1, 2], rotation[..., 0, 2])
    return np.stack([np.cos(2 * heading), -np.sin(2 * heading)], axis=-1)


def face_map(planes: np.ndarray, size: tuple[int, int], points: np.ndarray | None = None) -> np.ndarray:
    """The face (0-5) at each pixel, height x width, for one room's 6 x 3 planes. `points` replace the pixel grid."""
    points = pixel_grid(size) if points is None else points
    return (points.T @ planes.T.astype(np.float32)).argmax(axis=1).astype(np.uint8).reshape(size[::-1])


@dataclass(frozen=True)
class Segments:
    """The edges of N rooms that show in the picture, E in all."""

    room: np.ndarray
    """E: which room."""
    edge: np.ndarray
    """E: the row of EDGE_FACES."""
    ends: np.ndarray
    """E x 2 x (x, y). Going from the first end to the second, the edge's first face is on the right."""
    normal: np.ndarray
    """E x 2: unit vector from the first face into the second."""
    slope: np.ndarray
    """E: how fast the two faces' inverse depths part, per pixel along the normal."""
    length: np.ndarray


def visible_segments(planes: np.ndarray, size: tuple[int, int]) -> Segments:
    """Clip the 12 edges of N x 6 x 3 planes to the picture.

    An end that the border cuts off lies on it, so it slides along the border and round its corners as a room moves.
    """
    tests = np.empty((len(planes), 12, 9, 3))
    tests[:, :, :5] = (_EDGE_TESTS @ planes).reshape(-1, 12, 5, 3)
    tests[:, :, 5:] = ((1, 0, 0.5), (0, 1, 0.5), (-1, 0, size[0] - 0.5), (0, -1, size[1] - 0.5))
    slope = np.hypot(tests[:, :, 0, 0], tests[:, :, 0, 1]) + _TINY
    line = tests[:, :, 0] / slope[:, :, None]
    # Columns: a point on the line, and its direction, both homogeneous.
    frame = np.zeros((len(planes), 12, 3, 2))
    frame[:, :, :2, 0] = line[:, :, :2] * -line[:, :, 2:]
    frame[:, :, 2, 0] = 1
    frame[:, :, 0, 1] = line[:, :, 1]
    frame[:, :, 1, 1] = -line[:, :, 0]
    margin = tests[:, :, 1:] @ frame
    rate = margin[..., 1] + _TINY
    crossing = -margin[..., 0] / rate
    start = np.where(rate > 0, crossing, -1e9).max(axis=2)
    stop = np.where(rate > 0, 1e9, crossing).min(axis=2)
    length = stop - start
    shown = np.nonzero((length > 1e-6) & (slope > 2 * _TINY))
    frame = frame[shown]
    along = np.array([start[shown], stop[shown]]).T
    ends = frame[:, None, :2, 0] + along[:, :, None] * frame[:, None, :2, 1]
    return Segments(shown[0], shown[1], ends, -line[shown][:, :2], slope[shown], length[shown])
