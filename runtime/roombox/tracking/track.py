"""One room, followed for as long as each frame leads on from the last."""

from dataclasses import replace

import cv2
import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.layout.box import CEILING, FLOOR, OUTWARD, Boxes
from roombox.poses import inverse
from roombox.solver.confidence import CONFIDENT, confidence
from roombox.solver.evidence import Fit
from roombox.solver.lines import Lines
from roombox.solver.motion import DAMPING, FARTHEST
from roombox.solver.starts import nearness_out_of_sight, neighbours
from roombox.tracking.belief import Belief
from roombox.tracking.egomotion import STILL, Motion, measure_motion
from roombox.tracking.flow import Flow
from roombox.tracking.fusion import Fusion
from roombox.tracking.pace import Pace
from roombox.tracking.placement import Placement
from roombox.tracking.scale import Scale
from roombox.tracking.sight import Sight
from roombox.tracking.timing import timed

_SPACING = 1.2
_FRESH_VIEW = 6.0
"""Map pixels of motion after which the network's errors count as new ones."""
_CORRECT_AFTER = (5.0, 0.2, 3)
"""Map pixels of motion, seconds, or frames. Until then the network would only repeat itself."""
_ENTERING_SHARES = (0.02, 0.08, 0.22)
_CHANGE_VOTES = 3.0
"""Energy that a face's coming or going must win, over the last few frames, to be believed."""
_LOYALTY = 1.5
"""More of it for each confident look that a face has had."""
_WELL_SEEN = 3.0
"""A face with this many confident looks is moved out of view rather than forgotten."""
_VOTE_MEMORY = 0.6
_CONFIDENCE_SECONDS = 0.15
_HYSTERESIS = 0.75
_WORTH_RECORDING = 0.45
"""A face's median can afford looks of this confidence, though no room begins on them."""
_LINES_AFTER = 10.0
"""Map pixels of motion. Finding lines costs as much as the network does."""
_LEAST_ZOOM_VARIANCE = 0.01


def _turned(box: Boxes, turn: np.ndarray) -> Boxes:
    return Boxes(box.rotation @ cv2.Rodrigues(turn)[0], box.nearness, box.intrinsics)


class Track:
    def __init__(self, sight: Sight, belief: Belief, placement: Placement, level: bool) -> None:
        """`level`: the camera stays at one height."""
        self.belief, self.placement = belief, placement
        self.flow = Flow(sight)
        self._fusion = Fusion(sight.solver().evidence)
        self.left = False
        """The camera has passed through a face, as at a doorway."""
        self.moving = False
        self.guess: Boxes | None = None
        """While the track is in doubt, a box that suits the picture better and owes nothing to the room."""
        self._pace = Pace(level)
        self._votes = np.zeros(6)
        self._host = sight.world_from_camera
        fit = sight.solver().evidence.fit(belief.box)
        self._uncorrected = np.zeros(3)
        """Counted as in _CORRECT_AFTER."""
        self._zoom = np.zeros(2)
        """Meanwhile: the sum of the measured zooms, each times its information, and the sum of that."""
        self._unreviewed: tuple[Sight, float, float] | None = None
        self._since_lines = _LINES_AFTER
        self.confidence = confidence(sight.solver().evidence, fit)
        self.confident = self.confidence >= CONFIDENT
        self._record(sight, fit, 2.0)

    @staticmethod
    def cold(sight: Sight, camera_height: float | None) -> "Track":
        solver = sight.solver()
        box = solver.square_up(solver.cold(), Lines(sight.grey, solver.evidence.size))
        shown = solver.evidence.fit(box).areas[0] > 0
        belief = Belief.from_solution(box, solver.load(box, _SPACING).stiffness[0] + DAMPING, shown)
        return Track(sight, belief, Placement(Scale(camera_height)), level=camera_height is not None)

    def follow(self, sight: Sight, seconds: float, timings: dict[str, float]) -> bool:
        """Carry the box on to a frame this much later, and correct it if that is due. False if it does not lead on.

        A correction, its review and the search for lines fall on different frames, so that none takes long.
        """
        busy = self._unreviewed is not None
        self._review(timings)
        with timed(timings, "motion"):
            motion = self.carry(sight, seconds)
        if motion is None:
            return False
        blind = self.moving and motion.zoom is None
        if blind or sight.depth is not None or (self._uncorrected >= _CORRECT_AFTER).any():
            self._correct(sight, timings)
            busy = True
            if sight.depth is not None:
                self._review(timings)
        if self._since_lines > _LINES_AFTER * (1.5 if busy else 1):
            with timed(timings, "lines"):
                self.belief.correct(Lines(sight.grey, MAP_SIZE).load(self.belief.box, sight.lens.known), 1, None)
            self._since_lines = 0
        return True

    def _correct(self, sight: Sight, timings: dict[str, float]) -> None:
        solver, (shift, seconds, _) = sight.solver(), self._uncorrected
        # A still camera shows nothing new, so its corners stay exactly where they are.
        if shift:
            with timed(timings, "solve"):
                fused = replace(solver, evidence=self._fusion.add(solver.evidence, self.belief.box, shift))
                weighted, information = self._zoom
                zoom = (weighted / information, 1 / information) if information else None
                self.belief.correct(fused.load(self.belief.box, _SPACING), min(shift / _FRESH_VIEW, 1), zoom)
                self.guess = self.guess and fused.relax(self.guess, (_SPACING,))
        self._unreviewed = sight, shift, seconds
        self._uncorrected[:] = self._zoom[:] = 0

    def _review(self, timings: dict[str, float]) -> None:
        """Weigh the last corrected box against its neighbours, and take note of what was seen."""
        if self._unreviewed:
            with timed(timings, "review"):
                self._weigh(*self._unreviewed)
            self._unreviewed = None

    def _weigh(self, sight: Sight, shift: float, seconds: float) -> None:
        evidence = self._fusion.evidence if shift else sight.solver().evidence
        weight = min(shift / _FRESH_VIEW, 1.0)
        boxes = neighbours(evidence, self.belief.box, _ENTERING_SHARES) if shift else self.belief.box
        fit = evidence.fit(boxes)
        self.confidence += (confidence(evidence, fit) - self.confidence) * (1 - np.exp(-seconds / _CONFIDENCE_SECONDS))
        self.confident = self.confidence >= CONFIDENT * (_HYSTERESIS if self.confident else 1)
        self._record(sight, fit, weight)
        if self.guess and (self.confident or (shift and evidence.fit(self.guess).energy[0] > fit.energy[0])):
            self.guess = None
        self._change_topology(boxes, fit.energy[0] - fit.energy, weight, fit.areas[0] > 0)

    def predicted(self, seconds: float) -> Boxes:
        """The box if the camera went on turning unseen."""
        return _turned(self.belief.box, self._pace.spin * seconds)

    def carry(self, sight: Sight, seconds: float) -> Motion | None:
        """Move the box by the camera's motion. None if that cannot be measured, or leads out of the box."""
        host, box = sight.world_from_camera, self.belief.box
        reported = None if host is None or self._host is None else inverse(self._host) @ host
        hosted = reported is not None
        metres = self.placement.metres_per_unit() if hosted else None
        expected = self._pace.expect(box, seconds, reported, metres and metres[0])
        motion = measure_motion(self.flow, sight, box, expected, hosted)
        if motion is None:
            return None
        self._host, self.moving = host, motion is not STILL
        taken = expected if metres or (hosted and motion is STILL) else motion
        step, covariance = self._pace.take(taken, box, seconds, hosted)
        if taken is not STILL:
            self.left = not self.belief.move(taken.turn, step, covariance) or self._passed_a_face()
            self._fusion.move(taken.turn, step)
            self.guess = self.guess and _turned(self.guess, taken.turn)
        self._unreviewed = None
        self._uncorrected += (motion.shift, seconds, 1)
        self._since_lines += motion.shift
        if motion.zoom:
            self._zoom += np.array([motion.zoom[0], 1]) / (4 * motion.zoom[1] + _LEAST_ZOOM_VARIANCE)
        return None if self.left else motion

    def _passed_a_face(self) -> bool:
        """Whether the camera is behind a well seen face, though the box gave way. Behind any other, that was wrong."""
        survey = self.placement.survey
        behind = (survey.support > 0) & (OUTWARD @ self.belief.position > survey.offsets)
        if behind[FLOOR] or (survey.support[behind] >= _WELL_SEEN).any():
            return True
        for face in np.flatnonzero(behind).tolist():
            survey.forget(face)
        return False

    def _record(self, sight: Sight, fit: Fit, weight: float) -> None:
        if self.confidence > _WORTH_RECORDING:
            placement, belief = self.placement, self.belief
            placement.survey.observe(MAP_SIZE, belief, fit, max(weight, 0.1))
            placement.scale.observe(sight, belief.box, self.flow)

    def _change_topology(self, boxes: Boxes, gains: np.ndarray, weight: float, shown: np.ndarray) -> None:
        """Let a face come or go once several frames agree. Rows after the first each change one face."""
        if len(boxes) == 1:
            return
        table = np.where(boxes.nearness[1:] != boxes.nearness[0], gains[1:, None], -np.inf)
        self._votes = np.maximum(_VOTE_MEMORY * self._votes + table.max(axis=0) * min(2 * weight, 1), 0)
        survey = self.placement.survey
        margin = self._votes / (_CHANGE_VOTES + _LOYALTY * np.minimum(survey.support, 20))
        face = int(margin.argmax())
        if margin[face] > 1:
            self._votes[:] = 0
            self._change_face(face, boxes[[1 + int(table[:, face].argmax())]], shown)

    def _change_face(self, face: int, changed: Boxes, shown: np.ndarray) -> None:
        """Bring the box to look like `changed`, which has this face come or gone, giving up as little as possible."""
        survey, belief, nearness = self.placement.survey, self.belief, changed.nearness[0, face]
        if survey.support[face] < _WELL_SEEN and not (face == FLOOR and self.placement.id):
            belief.place(face, nearness)
            if nearness <= FARTHEST:
                survey.forget(face)
            return
        if nearness <= FARTHEST:
            nearness = nearness_out_of_sight(self._fusion.evidence, changed, face)
        if face == FLOOR or (face == CEILING and not shown[FLOOR]):
            # These two are seen from all round the room, so it is the walls in view that were misjudged.
            belief.bring_nearer(shown & (np.arange(6) != face), belief.box.nearness[0, face] / nearness)
        else:
            belief.place(face, nearness)
