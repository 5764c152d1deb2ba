"""Draw tracked walls and paths over a walk's truth, from above."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from roombox import Result, Room
from roombox_export.evaluation.alignment import transformed
from roombox_export.evaluation.playback import Capture
from roombox_export.evaluation.real_walks import Truth

_PANEL_INCHES = 6.5
_MARGIN = 1.5
_ABOVE_THE_FLOOR = (0.3, 2.2)
_LEGEND = (
    "Black: true walls and path (the dot starts it). Grey: depth. Each colour: one room id's walls and path, "
    "at its last tracking frame;\nticks point inward, dashed walls have no metres, and faint ones are earlier frames'."
)


def draw_plans(captures: Sequence[Capture], runs: Mapping[str, Sequence[Result]], truth: Truth) -> np.ndarray:
    """A BGR picture with one panel a run."""
    figure = Figure((_PANEL_INCHES * max(len(runs), 1.5), _PANEL_INCHES + 1), layout="constrained")
    poses = np.array([capture.true_pose for capture in captures])
    for axes, (name, results) in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs.items(), strict=True):
        _draw_truth(axes, poses, truth)
        ids = dict.fromkeys(result.room.id for result in results if result.room)
        for number, id in enumerate(ids):
            frames = [
                (r.room, pose, r.state == "tracking")
                for r, pose in zip(results, poses, strict=True)
                if r.room and r.room.id == id
            ]
            _draw_room(axes, frames, f"C{number}")
        axes.set_title(f"{name} (room ids: {len(ids)})")
    figure.supxlabel(_LEGEND, fontsize="small")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return cv2.cvtColor(np.asarray(canvas.buffer_rgba()), cv2.COLOR_RGBA2BGR)


def _draw_truth(axes: Axes, poses: np.ndarray, truth: Truth) -> None:
    points, path = truth.sight_lines.ends, poses[:, :2, 3]
    points = points[(points[:, 2] > _ABOVE_THE_FLOOR[0]) & (points[:, 2] < _ABOVE_THE_FLOOR[1])]
    axes.plot(*points[:, :2].T, ".", color="0.75", markersize=1.5)
    for wall in truth.walls:
        axes.plot(*wall.ends.T, color="black", linewidth=5, solid_capstyle="butt")
    axes.plot(*path.T, "o-", color="black", linewidth=1, markevery=[0])
    shown = np.concatenate([path, *(wall.ends for wall in truth.walls)])
    (left, near), (right, far) = shown.min(axis=0) - _MARGIN, shown.max(axis=0) + _MARGIN
    axes.set(xlim=(left, right), ylim=(near, far), aspect="equal", xlabel="x, m", ylabel="y, m")


def _draw_room(axes: Axes, frames: list[tuple[Room, np.ndarray, bool]], colour: str) -> None:
    """Each frame is the room, the true pose, and whether it was tracking."""
    # A room with no scale is in camera heights.
    height = np.median([pose[2, 3] for _, pose, _ in frames])

    def unit(room: Room) -> float:
        return 1.0 if room.scale_source else float(height)

    def placed(points: np.ndarray, room: Room, pose: np.ndarray) -> np.ndarray:
        """Points in metres along the room's axes, in the true frame."""
        in_camera = (points - unit(room) * room.room_from_camera[:3, 3]) @ room.room_from_camera[:3, :3]
        return transformed(pose, in_camera)[:, :2]

    def feet(room: Room, pose: np.ndarray) -> list[np.ndarray]:
        return [placed(unit(room) * face.corners[:2], room, pose) for face in room.faces if face.label == "wall"]

    for room, pose, _ in frames[:: max(1, len(frames) // 20)]:
        for foot in feet(room, pose):
            axes.plot(*foot.T, color=colour, linewidth=0.7, alpha=0.25)
    last, pose, _ = max(reversed(frames), key=lambda frame: frame[2])
    for foot in feet(last, pose):
        right = (foot[1] - foot[0]) / max(np.linalg.norm(foot[1] - foot[0]), 1e-9)
        tick = foot.mean(axis=0) + np.outer((0, 0.2), (right[1], -right[0]))
        axes.plot(*foot.T, color=colour, linewidth=2, linestyle="-" if last.scale_source else "--", zorder=3)
        axes.plot(*tick.T, color=colour, linewidth=2, zorder=3)
    path = np.array([unit(room) * room.room_from_camera[:3, 3] for room, _, _ in frames])
    axes.plot(*placed(path, last, pose).T, ".-", color=colour, linewidth=1, markersize=2)
