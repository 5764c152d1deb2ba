"""The pinhole view in which a frame is solved, and the way back from it to source pixels."""

from functools import lru_cache

import cv2
import numpy as np

from roombox.engines.maps import shrink
from roombox.errors import InputError
from roombox.geometry.box import Boxes, face_map, pixel_grid, ray_from_pixel, resize_intrinsics, visible_segments
from roombox.geometry.camera import Camera
from roombox.layout.layout import Layout
from roombox.layout.priors import Lens
from roombox.layout.projection import layout_from_edges, project

_WIDEST_SOLVED = np.tan(np.radians(55))
_WIDEST_DRAWN = np.tan(np.radians(86))
_CURVE_POINTS = 33
_MASK_SIDE = 640
_MARGIN = 8
"""Map pixels."""
_SHORTEST_FOCAL = 0.06


class View:
    """For a lens that keeps straight lines straight, or an unknown one: the whole picture, resized."""

    def __init__(self, size: tuple[int, int], camera: Camera | None, focal: float | None = None) -> None:
        self.size, self.camera, self._focal = size, camera, focal

    def picture(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        return shrink(image, size)

    def lens(self, map_size: tuple[int, int]) -> Lens:
        return Lens.of(self.size, map_size, self.camera.intrinsics if self.camera else None, self._focal)

    def to_source(self, maps: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Maps of this view, laid over the source picture at any size."""
        return cv2.resize(maps, size)

    def source_camera(self, intrinsics: np.ndarray, map_size: tuple[int, int]) -> Camera:
        """The camera as given, or else with these intrinsics of the maps."""
        return self.camera or Camera(*self.size, *resize_intrinsics(intrinsics, map_size, self.size).tolist())

    def layout(self, box: Boxes, map_size: tuple[int, int], confidence: float) -> Layout | None:
        return project(box.resized(map_size, self.size).planes()[0], self.size, confidence)


class RectifiedView(View):
    """For a lens that bends lines: as much of the middle of the picture as a pinhole can show."""

    camera: Camera

    def __init__(self, camera: Camera) -> None:
        super().__init__(camera.size, camera)
        right, bottom = camera.width - 0.5, camera.height - 0.5
        middles = np.array([(-0.5, camera.cy), (camera.cx, -0.5), (right, camera.cy), (camera.cx, bottom)])
        self._solved = self._window(middles, _WIDEST_SOLVED)
        corners = np.array([(-0.5, -0.5), (right, -0.5), (-0.5, bottom), (right, bottom)])
        self._drawn = 1.02 * self._window(np.concatenate([middles, corners]), _WIDEST_DRAWN)
        self._warps: dict[tuple[int, int], np.ndarray] = {}
        self._rays: dict[tuple[int, int], np.ndarray] = {}

    def _window(self, pixels: np.ndarray, widest: float) -> np.ndarray:
        """The low and high (x, y) / z of the rays through these pixels."""
        rays = self.camera.rays(pixels)
        slopes = np.clip(rays[:, :2] / np.maximum(rays[:, 2:], 1e-6), -widest, widest)
        return np.array([np.nanmin(slopes, axis=0), np.nanmax(slopes, axis=0)])

    @staticmethod
    def _intrinsics(window: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        focal = size / (window[1] - window[0])
        return np.concatenate([focal, -window[0] * focal - 0.5])

    def picture(self, image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        between = (size[0] * 3 // 2, size[1] * 3 // 2)
        if size not in self._warps:
            pixels = self.camera.pixels((ray_from_pixel(self._intrinsics(self._solved, size)) @ pixel_grid(size)).T)
            warp = (np.nan_to_num(pixels) + 0.5) * between / self.size - 0.5
            self._warps[size] = warp.reshape(*size[::-1], 2).astype(np.float32)
        x, y = np.moveaxis(self._warps[size], 2, 0)
        return cv2.remap(shrink(image, between), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def lens(self, map_size: tuple[int, int]) -> Lens:
        return Lens(self._intrinsics(self._solved, map_size), known=True)

    def to_source(self, maps: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Just outside the solved view, its border goes on. Farther out nothing is known, and the maps are zero."""
        intrinsics, rays = self._intrinsics(self._solved, (maps.shape[1], maps.shape[0])), self._source_rays(size)
        slopes = np.where(rays[2] > 0.01, rays[:2] / np.maximum(rays[2], 0.01), 1e3)
        places = (slopes.T * intrinsics[:2] + intrinsics[2:] + _MARGIN).reshape(*size[::-1], 2).astype(np.float32)
        padded = cv2.copyMakeBorder(maps, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        return cv2.remap(padded, places[..., 0], places[..., 1], cv2.INTER_LINEAR)

    def _source_rays(self, size: tuple[int, int]) -> np.ndarray:
        """3 x pixels, for the source picture sampled at this size."""
        if size not in self._rays:
            pixels = (pixel_grid(size)[:2].T + 0.5) * self.size / size - 0.5
            self._rays[size] = np.nan_to_num(self.camera.rays(pixels)).astype(np.float32).T
        return self._rays[size]

    def layout(self, box: Boxes, map_size: tuple[int, int], confidence: float) -> Layout | None:
        """Edges are followed past the solved view, out to the source picture's own border."""
        wide = Boxes(box.rotation, box.inverse_distance, self._intrinsics(self._drawn, map_size)[None])
        segments = visible_segments(wide.planes(), map_size)
        rays = (segments.ends - wide.intrinsics[0, 2:]) / wide.intrinsics[0, :2]
        rays = np.concatenate([rays, np.ones((len(rays), 2, 1))], axis=2)
        rays /= np.linalg.norm(rays, axis=2, keepdims=True)
        along = np.linspace(0, 1, _CURVE_POINTS)
        curves = self.camera.pixels(np.column_stack([1 - along, along]) @ rays)
        clipped = {int(edge): self._clip(curve) for edge, curve in zip(segments.edge, curves, strict=True)}
        edges = {edge: curve for edge, curve in clipped.items() if len(curve) > 1}
        planes = Boxes(box.rotation, box.inverse_distance, np.array([[1.0, 1, 0, 0]])).planes()[0]
        return layout_from_edges(edges, planes[:, 2], self.size, confidence, lambda: self._faces(planes))

    def _clip(self, curve: np.ndarray) -> np.ndarray:
        """The longest stretch of a polyline that is inside the picture, cut off at its border."""
        margin = np.nan_to_num(np.minimum(curve + 0.5, np.subtract(self.size, 0.5) - curve).min(axis=1), nan=-1e9)
        runs = np.flatnonzero(np.diff(margin >= 0, prepend=False, append=False)).reshape(-1, 2)
        if not len(runs):
            return curve[:0]
        start, stop = runs[np.diff(runs).argmax()]

        def crossing(inside: int, outside: int) -> np.ndarray:
            if not 0 <= outside < len(curve) or margin[outside] == -1e9:
                return curve[:0]
            step = curve[outside] - curve[inside]
            room = np.where(step > 0, np.subtract(self.size, 0.5), -0.5) - curve[inside]
            return curve[inside, None] + step * (np.abs(room) / (np.abs(step) + 1e-12)).min()

        return np.concatenate([crossing(start, start - 1), curve[start:stop], crossing(stop - 1, stop)])

    def _faces(self, planes: np.ndarray) -> np.ndarray:
        """The face at each source pixel, from planes that take rays."""
        shrinkage = max(max(self.size) / _MASK_SIDE, 1)
        size = (round(self.size[0] / shrinkage), round(self.size[1] / shrinkage))
        faces = face_map(planes, size, self._source_rays(size))
        return cv2.resize(faces, self.size, interpolation=cv2.INTER_NEAREST_EXACT)


@lru_cache(maxsize=8)
def view_of(size: tuple[int, int], camera: Camera | None, focal: float | None = None) -> View:
    """`focal` is a photo's own word on its focal length, which counts only without a camera."""
    if camera and min(camera.fx, camera.fy) < _SHORTEST_FOCAL * max(camera.size):
        raise InputError(f"the camera's focal length is {camera.fx:g}: give it in pixels, not millimetres or widths")
    camera = camera and camera.resized(size)
    return RectifiedView(camera) if camera and camera.distorted else View(size, camera, focal)
