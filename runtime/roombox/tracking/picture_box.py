"""The box that best suits the present picture: solved cold, carried by the camera's motion, and solved warm."""

from dataclasses import replace

import numpy as np

from roombox.engines.maps import MAP_SIZE, PictureKind
from roombox.geometry.box import CEILING, FLOOR, Boxes
from roombox.geometry.poses import rotation_matrix
from roombox.layout.confidence import CONFIDENT, STILL_CONFIDENT, confidence, odd_kind
from roombox.layout.fusion import Fusion
from roombox.layout.motion import FARTHEST
from roombox.layout.pio import Solver
from roombox.layout.warm import carried, solve_warm
from roombox.mapping.orientation import agreement, fit_rotation, nearest_quarter_turn, turned
from roombox.perception.inputs import Maps, PreparedFrame
from roombox.perception.timing import timed
from roombox.perception.upright import roll_of, up_of

_TRIED_ROLLS = np.radians([-37, -22, 22, 37])


def solve_cold(frame: PreparedFrame, up: np.ndarray | None, roll: int | None = None) -> tuple[Boxes, Maps]:
    """From the picture alone. Without `up`, or the `roll` that it had so far, it finds which way up it is."""
    roll = roll if up is None else roll_of(up, roll or 0)
    maps = frame.upright_maps() if roll is None else frame.maps(roll)
    box = _solve(frame, maps, up)
    if up is None and (found := _up_by_lines(frame, box, maps.roll)) is not None:
        other_maps = frame.maps(roll_of(found))
        other = _solve(frame, other_maps, found)
        if _confidence(other_maps, other) > _confidence(maps, box):
            return other, other_maps
    return box, maps


def _confidence(maps: Maps, box: Boxes) -> float:
    return confidence(maps.evidence, maps.evidence.fit(box))


def _solve(frame: PreparedFrame, maps: Maps, up: np.ndarray | None) -> Boxes:
    with timed(frame.timings, "cold"):
        solver = Solver(maps.evidence, frame.lens, up, roll=np.radians(maps.roll))
        return solver.square_up(solver.cold(), frame.lines)


def _up_by_lines(frame: PreparedFrame, box: Boxes, roll: int) -> np.ndarray | None:
    """Another way up, where the lines fit that well and the box's badly, as under a camera rolled by 30 degrees."""
    with timed(frame.timings, "cold"):
        lines = frame.lines.planes(box.intrinsics[0])
        present = float(agreement(lines, box.rotation[0]))
        if present > 0.3 and roll_of(box.rotation[0, 2], roll) == roll:
            return None
        turns = [rotation_matrix(np.array([0, 0, angle])) for angle in np.radians(np.arange(0, 90, 10))]
        pitches = [rotation_matrix(np.array([pitch - np.pi / 2, 0, 0])) for pitch in (-0.45, -0.2, 0, 0.2)]
        rolls = [rotation_matrix(np.array([0, 0, angle])) for angle in np.radians(roll) + _TRIED_ROLLS]
        starts = np.array(turns)[:, None, None] @ np.array(pitches)[:, None] @ np.array(rolls)
        starts = starts.reshape(-1, 3, 3)[np.argsort(-agreement(lines, starts, 0.08).ravel(), kind="stable")[:3]]
        found = np.array(
            [rotation_matrix(fit_rotation(turned(lines, r), 0.01 * np.eye(3), 0.003)[0]) @ r for r in starts]
        )
        scores = agreement(lines, found)
        up = found[scores.argmax(), 2]
        rolled = roll_of(up, roll) != roll and up @ up_of(roll) > 0.6
        return up if rolled and scores.max() > max(0.3, present) else None


class PictureBox:
    """Its axes and unit are the map's."""

    def __init__(self, box: Boxes, maps: Maps) -> None:
        self.box, self.fit = box, maps.evidence.fit(box)
        self.confidence = confidence(maps.evidence, self.fit)
        self.confident = self.confidence >= CONFIDENT
        self.kind = odd_kind(maps.evidence)
        self._fusion = Fusion(maps.evidence)

    @property
    def doubtful(self) -> bool:
        return not self.confident and self.kind is not PictureKind.NO_ROOM

    def carry(self, step: np.ndarray) -> None:
        """`step` is the camera's pose in its last one."""
        rotation = self.box.rotation[0]
        self.box = carried(self.box, rotation @ step[:3, :3], rotation @ step[:3, 3])
        self._fusion.move(step)

    def solve(self, frame: PreparedFrame, maps: Maps, camera: Boxes, cold: Boxes | None, shift: float) -> None:
        """`camera` is the box that the map predicts, with the tracked rotation and lens. `shift` is in map pixels."""
        others = [camera.inverse_distance]
        if cold:
            quarters = nearest_quarter_turn(cold.rotation[0], camera.rotation[0])
            others.append(cold.inverse_distance[:, [*np.roll(range(FLOOR), quarters), FLOOR, CEILING]])
        start = replace(camera, inverse_distance=self.box.inverse_distance)
        evidence = self._fusion.add(maps.evidence, start, shift) if shift else maps.evidence
        self.box = solve_warm(Solver(evidence, frame.lens), start, others)
        self.review(maps)

    def review(self, maps: Maps) -> None:
        """How well the box suits these maps."""
        self.fit, self.kind = maps.evidence.fit(self.box), odd_kind(maps.evidence)
        self.confidence += 0.5 * (confidence(maps.evidence, self.fit) - self.confidence)
        self.confident = self.confidence >= (STILL_CONFIDENT if self.confident else CONFIDENT)

    def rescale(self, mapped: np.ndarray) -> None:
        """A picture gives no unit. Take it from the floor, or else from other faces whose distance the map gives."""
        shown, inverse_distance = self.fit.areas[0] > 0, self.box.inverse_distance[0]
        rulers = [
            face for face in (FLOOR, CEILING, *np.argsort(-self.fit.areas[0])) if shown[face] and mapped[face] > 0
        ]
        nearest = inverse_distance[shown].max()
        factor = 1 / (mapped[rulers[0]] * inverse_distance[rulers[0]]) if rulers else np.clip(nearest, 0.2, 2) / nearest
        table = np.where(shown, factor * inverse_distance, FARTHEST)
        self.box = replace(self.box, inverse_distance=table[None])

    def recentre(self) -> np.ndarray:
        """Put a guessed principal point in the middle, as a video's is. Returns the turn that makes up for it."""
        intrinsics = np.append(self.box.intrinsics[0, :2], (np.array(MAP_SIZE) - 1) / 2)
        x, y = (intrinsics[2:] - self.box.intrinsics[0, 2:]) / intrinsics[:2]
        turn = rotation_matrix(np.array([-y, x, 0]))
        self.box = Boxes(self.box.rotation @ turn, self.box.inverse_distance, intrinsics[None])
        return turn
