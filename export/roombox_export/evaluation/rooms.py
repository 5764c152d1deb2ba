"""A tracked room against the true one. Poses are the camera's true 4 x 4 in the true room."""

import cv2
import numpy as np

from roombox.room.room import Room
from roombox_export.evaluation.alignment import true_from_room

Sighting = tuple[Room, np.ndarray]


def _right_angle(room: Room, pose: np.ndarray) -> np.ndarray:
    """Which wall is which is arbitrary, so the rooms' axes are matched to the nearest right angle."""
    turn = true_from_room(room, pose)
    quarters = np.round(np.arctan2(turn[1, 0], turn[0, 0]) / (np.pi / 2))
    return np.round(cv2.Rodrigues(np.array([0, 0, quarters * np.pi / 2]))[0])


def compare_rooms(room: Room | None, bounds: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, float]:
    """Size errors and 3D IoU, with the two rooms' cameras at the same place."""
    if room is None or room.scale_source is None:
        return np.full(3, np.inf), 0.0
    axes, true_size = _right_angle(room, pose), bounds[1] - bounds[0]
    errors = np.nan_to_num(np.abs(room.size[np.abs(axes).argmax(axis=1)] / true_size - 1), nan=np.inf, posinf=np.inf)
    corners = np.concatenate([face.corners for face in room.faces]) - room.room_from_camera[:3, 3]
    corners = corners @ axes.T + pose[:3, 3]
    low, high = corners.min(axis=0), corners.max(axis=0)
    shared = np.prod(np.maximum(np.minimum(high, bounds[1]) - np.maximum(low, bounds[0]), 0))
    return errors, float(shared / (np.prod(high - low) + np.prod(true_size) - shared))


def rotation_error(room: Room, pose: np.ndarray) -> float:
    """In degrees."""
    miss = _right_angle(room, pose).T @ true_from_room(room, pose)[:3, :3]
    return float(np.degrees(np.linalg.norm(cv2.Rodrigues(miss)[0])))


def anchor_drift(sightings: list[Sighting]) -> np.ndarray:
    """How far, in metres and frame by frame, a point strays in the true room from where it was put.

    It is put on the first wall that a metric room shows across the middle of the picture, and is kept in the room's
    frame. It is infinitely far once that room is gone, or if it was never put.
    """
    anchor, places = None, []
    for room, pose in sightings:
        if anchor is None and room.scale_source:
            hit = room.raycast((room.camera.cx, 0.8 * room.camera.cy))
            anchor = (room.id, (*hit.point, 1)) if hit and hit.face.label == "wall" else None
        if anchor:
            places.append(true_from_room(room, pose) @ anchor[1] if room.id == anchor[0] else np.full(4, np.inf))
    return np.linalg.norm(places - places[0], axis=1) if places else np.array([np.inf])
