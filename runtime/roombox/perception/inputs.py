"""All that is worked out from a frame alone, before any memory is touched."""

import time
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from roombox.engines.contract import Engine
from roombox.engines.maps import CEILING_MAP, FLOOR_MAP, LAYOUT_CHANNELS, MAP_SIZE, SURFACES, WALL_MAP, Surface, shrink
from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.poses import as_pose, rigid
from roombox.layout.evidence import Evidence
from roombox.layout.lines import Lines
from roombox.layout.priors import Lens
from roombox.perception.surfaces import copy_as_guide
from roombox.perception.timing import timed
from roombox.perception.upright import KIND_ROLLS, infer_upright
from roombox.perception.view import View, view_of
from roombox.sources.frame import Frame
from roombox.sources.pictures import as_image
from roombox.stereo.rows import check_same_size

GREY_SCALE = 4
"""Grey pixels in a map pixel."""
_HINT_OF_A_TURN = 0.015
_LEAST_CONTRAST = 1.0
_LEAST_STRUCTURE = 0.25
_IMPLAUSIBLE_DEPTH = 100.0


class Maps:
    """The network's answer for one frame, which it saw turned clockwise by `roll` degrees."""

    def __init__(self, channels: np.ndarray, roll: int) -> None:
        self.channels, self.roll, self.evidence = channels, roll, Evidence(channels)
        self.has_surfaces = channels.shape[2] > LAYOUT_CHANNELS

    @property
    def turned(self) -> float:
        """How likely the network finds it that the ceiling was not at the top."""
        return 0.0 if self.evidence.kinds is None else float(self.evidence.kinds[list(KIND_ROLLS)].sum())

    def at(self, places: np.ndarray) -> np.ndarray:
        """N x channels, at the pixels nearest to N x (x, y)."""
        x, y = np.clip(places + 0.5, 0, np.subtract(MAP_SIZE, 1)).astype(int).T
        return self.channels[y, x]

    def surfaces_at(self, places: np.ndarray) -> np.ndarray:
        """N x the chance of each `Surface`. A model that has none is taken to see an empty room."""
        values = self.at(places)
        if self.has_surfaces:
            return values[:, SURFACES]
        chances = np.zeros((len(places), len(Surface)))
        chances[:, [Surface.FLOOR, Surface.WALL, Surface.CEILING]] = values[:, [FLOOR_MAP, WALL_MAP, CEILING_MAP]]
        return chances


@dataclass(eq=False)
class PreparedFrame:
    view: View
    lens: Lens
    up: np.ndarray | None
    engine: Engine
    picture: np.ndarray
    """The solved view, at the network's size."""
    guide: np.ndarray
    """A copy of the source picture, for its surfaces."""
    grey: np.ndarray
    """The solved view, GREY_SCALE times the maps' size."""
    timestamp: float | None
    world_from_camera: np.ndarray | None
    depth: np.ndarray | None
    timings: dict[str, float]
    views: tuple[np.ndarray, np.ndarray] | None = None
    """A stereo rig's left and right pictures."""
    consulted: Maps | None = None
    """The last that `maps` gave."""
    _maps: dict[int, Maps] = field(default_factory=dict)

    def maps(self, roll: int = 0) -> Maps:
        """The network runs on the first call, so a frame that is only carried along does not pay for it."""
        self.consulted = self.prefetch(roll)
        return self.consulted

    def upright_maps(self) -> Maps:
        """With no word on which way is up. The network tells that better by comparing turns than from one look."""
        first = self.maps(0)
        kinds = first.evidence.kinds
        if kinds is None or first.turned < _HINT_OF_A_TURN:
            return first
        likeliest = KIND_ROLLS[max(KIND_ROLLS, key=lambda kind: kinds[kind])]
        best = min((self.prefetch(roll) for roll in sorted({180, likeliest})), key=lambda maps: maps.turned)
        return self.maps(best.roll) if best.turned < first.turned / 5 else first

    def prefetch(self, roll: int) -> Maps:
        if roll not in self._maps:
            with timed(self.timings, "network"):
                aspect = MAP_SIZE[0] / MAP_SIZE[1] * self.lens.intrinsics[1] / self.lens.intrinsics[0]
                self._maps[roll] = Maps(infer_upright(self.engine, self.picture, roll, aspect), roll)
        return self._maps[roll]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.grey, MAP_SIZE)

    @cached_property
    def blank(self) -> bool:
        return float(cv2.meanStdDev(self.grey)[1][0, 0]) < _LEAST_CONTRAST

    @cached_property
    def featureless(self) -> bool:
        """Blank, noise or a fine pattern: nothing is left of it once it is averaged over large blocks."""
        blocks = cv2.resize(self.grey, (8, 6), interpolation=cv2.INTER_AREA)
        coarse, fine = (float(cv2.meanStdDev(image)[1][0, 0]) for image in (blocks, self.grey))
        return coarse < max(_LEAST_CONTRAST, _LEAST_STRUCTURE * fine)


def prepare(frame: Frame, engine: Engine, camera: Camera | None) -> PreparedFrame:
    """Check a frame's inputs and prepare it for the network. A `camera` given here overrides the frame's own."""
    started = time.perf_counter()
    image = as_image(frame.image)
    try:
        view = view_of(frame.size or (image.shape[1], image.shape[0]), camera or frame.camera, frame.focal)
    except InputError as error:
        raise InputError(f"{frame.name}: {error}" if frame.name else str(error)) from None
    pose = None if frame.world_from_camera is None else rigid(as_pose(frame.world_from_camera, "world_from_camera"))
    timestamp, up, depth = _timestamp(frame.timestamp), _up(frame.gravity), _depth(frame.depth, view.size)
    views = None if frame.right is None else (image, as_image(frame.right))
    if views:
        check_same_size(*views)
    picture = view.picture(image, engine.input_size)
    grey = shrink(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (GREY_SCALE * MAP_SIZE[0], GREY_SCALE * MAP_SIZE[1]))
    guide = copy_as_guide(image)
    timings = {"prepare": 1e3 * (time.perf_counter() - started)}
    lens = view.lens(MAP_SIZE)
    return PreparedFrame(view, lens, up, engine, picture, guide, grey, timestamp, pose, depth, timings, views)


def _numbers(value: object, shape: tuple[int, ...], complaint: str) -> np.ndarray:
    try:
        numbers = np.array(value, dtype=float).reshape(shape)
    except (TypeError, ValueError) as error:
        raise InputError(f"{complaint}, not {value!r}") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{complaint}, not {value!r}")
    return numbers


def _timestamp(timestamp: float | None) -> float | None:
    return None if timestamp is None else float(_numbers(timestamp, (), "timestamp must be a number of seconds"))


def _up(gravity: np.ndarray | None) -> np.ndarray | None:
    if gravity is None:
        return None
    down = _numbers(gravity, (3,), "gravity must be three numbers that point down in camera axes")
    if not down.any():
        raise InputError("gravity is zero, so it has no direction: pass None where it is unknown")
    return -down / np.linalg.norm(down)


def _depth(depth: np.ndarray | None, size: tuple[int, int]) -> np.ndarray | None:
    if depth is None:
        return None
    depth = np.squeeze(depth)
    if depth.ndim != 2 or abs(depth.shape[1] * size[1] - depth.shape[0] * size[0]) > 2 * max(size):
        raise InputError(f"depth has shape {depth.shape}: register it to the {size[0]}x{size[1]} picture")
    if depth.dtype.kind != "f":
        raise InputError(f"depth has dtype {depth.dtype}: give floats in metres (divide millimetres by 1000)")
    samples = depth[::8, ::8]
    known = samples[np.isfinite(samples) & (samples > 0)]
    if known.size and known.min() > _IMPLAUSIBLE_DEPTH:
        raise InputError(f"depth is nowhere under {known.min():.0f}: give metres (divide millimetres by 1000)")
    return depth
