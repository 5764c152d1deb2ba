"""How far a point put on a wall slides over the picture, in videos that have no truth: the pictures are the truth."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from roombox import InputError, Room, Tracker, open_source
from roombox.geometry.poses import inverse
from roombox_export.evaluation.alignment import transformed
from roombox_export.evaluation.figures import Figures, largest, median, percent
from roombox_export.evaluation.playback import Options

SPAN = 10
_VIDEOS = (".mp4", ".mov", ".mkv", ".avi", ".webm")
_CORNERS, _CORNER_QUALITY, _CORNER_SPACING = 600, 0.003, 5
_ROUND_TRIP_PIXELS, _PLANE_PIXELS = 0.5, 1.0
_LEAST_ON_A_PLANE = 8


def follow(images: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Corners of the first picture and where they are in the last, N x 2 each, if every step leads back as well."""
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images]
    corners = cv2.goodFeaturesToTrack(greys[0], _CORNERS, _CORNER_QUALITY, _CORNER_SPACING)
    starts = ends = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
    for before, after in pairwise(greys):
        if not len(ends):
            break
        ahead, found, _ = cv2.calcOpticalFlowPyrLK(before, after, ends, ends.copy())
        back, returned, _ = cv2.calcOpticalFlowPyrLK(after, before, ahead, ahead.copy())
        kept = np.logical_and(found, returned).ravel() & (np.linalg.norm(back - ends, axis=1) < _ROUND_TRIP_PIXELS)
        kept &= ((ahead >= 0) & (ahead < after.shape[::-1])).all(axis=1)
        starts, ends = starts[kept], ahead[kept]
    return starts, ends


def slide_of(starts: np.ndarray, ends: np.ndarray, first: Room, last: Room | None) -> float:
    """The worst wall's median, in pixels. Infinite if the room has gone; NaN if no wall has points to follow."""
    hits = [first.raycast(pixel) for pixel in starts]
    # Furniture has a parallax of its own. Little of it is above the camera, and it is off the wall's homography.
    eye = first.room_from_camera[2, 3]
    high = {n: hit for n, hit in enumerate(hits) if hit and hit.face.label == "wall" and hit.point[2] > eye}
    walls = []
    for wall in sorted({hit.face.id for hit in high.values()}):
        own = np.array([n for n, hit in high.items() if hit.face.id == wall])
        if len(own) >= _LEAST_ON_A_PLANE:
            plane, inliers = cv2.findHomography(starts[own], ends[own], cv2.RANSAC, _PLANE_PIXELS)
            if plane is not None and inliers.sum() >= _LEAST_ON_A_PLANE:
                walls.append(own[inliers.ravel() > 0])
    if not walls:
        return np.nan
    if last is None or last.id != first.id:
        return np.inf
    medians = []
    for own in walls:
        shown = last.camera.pixels(transformed(inverse(last.room_from_camera), np.array([high[n].point for n in own])))
        medians.append(np.median(np.linalg.norm(shown - ends[own], axis=1)))
    # A point behind the camera has no pixel.
    return np.inf if np.isnan(medians).any() else float(max(medians))


def slides(images: Sequence[np.ndarray], rooms: Sequence[Room | None]) -> list[float]:
    """One for each frame that has `SPAN` more after it."""
    return [
        slide_of(*follow(images[start : start + SPAN + 1]), room, rooms[start + SPAN]) if room else np.nan
        for start, room in enumerate(rooms[:-SPAN])
    ]


def summarise(videos: Iterable[Sequence[float]]) -> Figures:
    spans = [np.array(video) for video in videos]
    measured = [video[~np.isnan(video)] for video in spans]
    together = np.concatenate(measured)
    return {
        "videos": len(spans),
        "videos measured": sum(len(video) > 0 for video in measured),
        "spans measured %": percent(~np.isnan(np.concatenate(spans))),
        "spans that lost their room %": percent(np.isinf(together)),
        f"median slide in {SPAN} frames, px": median(together),
        "in the worst video, px": largest([np.median(video) for video in measured if len(video)]),
    }


def score_videos(place: Path, count: int | None, stride: int, options: Options) -> Figures:
    """One video, or those in a folder. The tracker is told nothing but the time."""
    paths = sorted(path for path in place.iterdir() if path.suffix.lower() in _VIDEOS) if place.is_dir() else [place]
    if not paths:
        raise InputError(f"{place} holds no video: give a folder of {', '.join(_VIDEOS)} files, or one video")
    videos = []
    for path in paths[:count]:
        with closing(open_source(path)) as source, Tracker(**options) as tracker:
            frames = [frame for number, frame in enumerate(source) if number % stride == 0]
            videos.append(slides([frame.image for frame in frames], [tracker.take(frame).room for frame in frames]))
    return summarise(videos)
