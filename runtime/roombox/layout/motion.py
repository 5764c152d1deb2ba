"""How a box gives way to springs. Its corners move together, so that they always remain the picture of a box.

A move has 12 numbers: a turn about the camera's axes (3), the log of the focal length (1), the principal point in
focal lengths (2), and the log of each face's inverse_distance (6).
"""

from typing import NamedTuple

import numpy as np

from roombox.geometry.box import EDGE_FACES, EDGE_SIGNS, OUTWARD, Boxes, Segments, ray_from_pixel
from roombox.layout.forces import Springs

FREEDOMS = 12
TURN, LENS, INVERSE_DISTANCE = slice(0, 3), slice(3, 6), slice(6, 12)
FARTHEST = 1e-4
"""The inverse_distance of a face that is nowhere in sight, where the nearest has about 1."""
DAMPING = np.diag([30.0] * 3 + [10.0] * 3 + [2.0] * 6)
"""Holds back whatever nothing else holds."""

CROSS = np.array([np.cross(axis, np.eye(3)).T for axis in np.eye(3)])
"""CROSS[i] @ v is axis i crossed with v."""
# [plane, ray, freedom]: how the dot product of a plane and a pixel's ray changes as the camera does.
_CAMERA_TERMS = np.zeros((3, 3, 6))
_CAMERA_TERMS[:, :, TURN] = CROSS.transpose(1, 2, 0)
_CAMERA_TERMS[[0, 1], [0, 1], 3] = _CAMERA_TERMS[[0, 1], 2, [4, 5]] = -1
_IDENTITY = np.eye(3)


class NormalEquations(NamedTuple):
    """All that pulls on N boxes, as a quadratic in the move: the move that balances it is stiffness^-1 force."""

    force: np.ndarray
    """N x FREEDOMS."""
    stiffness: np.ndarray
    """N x FREEDOMS x FREEDOMS."""

    @staticmethod
    def zero(count: int) -> "NormalEquations":
        return NormalEquations(np.zeros((count, FREEDOMS)), np.zeros((count, FREEDOMS, FREEDOMS)))

    def plus(self, other: "NormalEquations") -> "NormalEquations":
        return NormalEquations(self.force + other.force, self.stiffness + other.stiffness)

    def balance(self) -> np.ndarray:
        return np.linalg.solve(self.stiffness + DAMPING, self.force[:, :, None])[:, :, 0]


def end_mobility(boxes: Boxes, segments: Segments) -> np.ndarray:
    """E x 2 x FREEDOMS: how far each end goes along its edge's normal, for a unit of each freedom."""
    planes = (boxes.inverse_distance[:, :, None] * (OUTWARD @ boxes.rotation))[
        segments.room[:, None], EDGE_FACES[segments.edge]
    ]
    planes /= segments.slope[:, None, None]
    unproject = ray_from_pixel(boxes.intrinsics).transpose(0, 2, 1)[segments.room]
    rays = segments.ends @ unproject[:, :2] + unproject[:, 2:]
    camera = rays @ ((planes[:, 0] - planes[:, 1]) @ _CAMERA_TERMS.reshape(3, 18)).reshape(-1, 3, 6)
    return np.concatenate([camera, (rays @ planes[:, 0, :, None]) * EDGE_SIGNS[segments.edge, None]], axis=2)


def spring_equations(boxes: Boxes, segments: Segments, springs: Springs) -> NormalEquations:
    mobility = end_mobility(boxes, segments)
    pull = mobility.transpose(0, 2, 1) @ springs.stiffness
    owners = (segments.room == np.arange(len(boxes))[:, None]).astype(float)
    force = owners @ (pull @ springs.shift[:, :, None])[:, :, 0]
    stiffness = owners @ (pull @ mobility).reshape(-1, FREEDOMS**2)
    return NormalEquations(force, stiffness.reshape(-1, FREEDOMS, FREEDOMS))


def rotation_of(turn: np.ndarray) -> np.ndarray:
    """N x 3 x 3 from N x 3 rotation vectors."""
    angle = np.sqrt(turn[:, None] @ turn[:, :, None]) + 1e-12
    cross = (turn @ CROSS.reshape(3, 9)).reshape(-1, 3, 3) / angle
    return _IDENTITY + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)


def moved(boxes: Boxes, move: np.ndarray) -> Boxes:
    """The boxes after N x FREEDOMS moves."""
    move = move / np.maximum(np.abs(move).max(axis=1, keepdims=True), 1)
    growth = np.exp(move)
    focal = boxes.intrinsics[:, :2]
    intrinsics = np.concatenate([focal * growth[:, 3:4], boxes.intrinsics[:, 2:] + focal * move[:, 4:6]], axis=1)
    inverse_distance = np.maximum(boxes.inverse_distance * growth[:, INVERSE_DISTANCE], FARTHEST)
    return Boxes(boxes.rotation @ rotation_of(move[:, TURN]), inverse_distance, intrinsics)
