"""Hang a virtual picture on each wall that the camera turns to, and write the video.

    python examples/hang_picture.py                                   # the packaged clip
    python examples/hang_picture.py walk.mp4 --camera-height 1.5 --picture cat.jpg

A picture is stored as a face's id and a place in that face's own frame, so it is still there after a full turn.
Furniture does not hide it: roombox knows only the empty room.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np

import roombox
from roombox.commands import demo
from roombox.commands.destinations import check_destinations
from roombox.commands.options import add_engine_options, engine_options
from roombox.outputs.writers import VideoWriter
from roombox.sources.pictures import as_image

LONGER_SIDE = 0.8
"""Metres; without a camera height, camera heights."""
GRID = np.mgrid[-0.5:0.5:9j, -0.5:0.5:9j].T.reshape(-1, 2)
"""Points all over the picture, which tell what part of the frame it covers."""


def free_places(room: roombox.Room, size: np.ndarray) -> Iterator[tuple[roombox.Face, np.ndarray]]:
    """Walls in view, from the middle outward, each with an (x, y) near eye level where a picture of this size fits."""
    for across in (0.5, 0.35, 0.65, 0.2, 0.8):
        hit = room.raycast((across * room.camera.width, room.camera.cy))
        if hit is None or hit.face.label != "wall":
            continue
        eye_level = (*hit.point[:2], room.room_from_camera[2, 3], 1)
        place = (np.linalg.inv(hit.face.room_from_face) @ eye_level)[:2]
        low, high = hit.face.polygon[0] + 0.7 * size, hit.face.polygon[2] - 0.7 * size
        if low[0] <= place[0] <= high[0] and low[1] <= high[1]:
            yield hit.face, np.clip(place, low, high)


def paint(
    image: np.ndarray, room: roombox.Room, wall: roombox.Face, place: np.ndarray, size: np.ndarray, picture: np.ndarray
) -> None:
    """Draw the picture on a wall, in place. Following each pixel's ray keeps it right under any lens."""
    wall_from_camera = np.linalg.inv(wall.room_from_face) @ room.room_from_camera
    rotation, eye = wall_from_camera[:3, :3], wall_from_camera[:3, 3]
    toward = (np.pad(place + size * GRID, ((0, 0), (0, 1))) - eye) @ rotation
    covered = room.camera.pixels(toward[toward[:, 2] > 0])
    if not len(covered):
        return
    bounds = np.clip([covered.min(axis=0) - 2, covered.max(axis=0) + 3], 0, room.camera.size)
    (left, top), (right, bottom) = bounds.astype(int)
    patch = image[top:bottom, left:right]
    if not patch.size:
        return
    rays = room.camera.rays(np.mgrid[left:right, top:bottom].T.reshape(-1, 2)) @ rotation.T
    # A ray that leaves the wall behind is sent far along it, where the picture is not.
    on_wall = eye[:2] + rays[:, :2] * (eye[2] / np.maximum(-rays[:, 2:], 1e-6))
    pixels = ((on_wall - place) / size * (1, -1) + 0.5) * picture.shape[1::-1] - 0.5
    x, y = np.clip(pixels, -2, max(picture.shape) + 2).T.astype(np.float32).reshape(2, *patch.shape[:2])
    layer = cv2.remap(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), x, y, cv2.INTER_LINEAR)
    # Outside the picture the layer is 0, so its rim comes out already multiplied by its opacity.
    patch[:] = patch * (1 - layer[..., 3:] / 255) + layer[..., :3]


def sunset() -> np.ndarray:
    sky = np.linspace((120, 50, 60), (60, 170, 255), 180).astype(np.uint8)[:, None].repeat(260, axis=1)
    cv2.circle(sky, (180, 110), 30, (200, 245, 255), cv2.FILLED, cv2.LINE_AA)
    hills = np.array([(0, 130), (60, 80), (130, 145), (170, 125), (260, 160), (260, 180), (0, 180)], np.int32)
    cv2.fillPoly(sky, [hills], (60, 30, 40), cv2.LINE_AA)
    return sky


def framed(picture: np.ndarray, longer_side: int) -> np.ndarray:
    """Shrunk to about the size at which it will show, or its detail would shimmer."""
    size = np.ceil(np.array(picture.shape[1::-1]) * longer_side / max(picture.shape[:2])).astype(int).tolist()
    picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    for share, colour in ((0.05, (240, 245, 245)), (0.03, (25, 35, 50))):
        border = round(share * longer_side)
        picture = cv2.copyMakeBorder(picture, border, border, border, border, cv2.BORDER_CONSTANT, value=colour)
    return picture


def hang(args: argparse.Namespace) -> None:
    check_destinations([args.output], filter(None, (args.video, args.camera, args.picture)))
    artwork = as_image(args.picture) if args.picture else sunset()
    camera = args.camera and roombox.Camera.load(args.camera)
    places: dict[str, np.ndarray] = {}
    picture = None
    with (
        closing(roombox.open_source(args.video)) as source,
        roombox.Tracker(camera=camera, camera_height=args.camera_height, **engine_options(args)) as tracker,
        VideoWriter(args.output, source.fps or 30) as video,
        ExitStack() as unfinished,
    ):
        # Half a run replaces no earlier video.
        unfinished.callback(video.stop_short)
        for frame, result in tracker.stream_frames(source):
            image, room = frame.image.copy(), result.room
            picture = framed(artwork, max(image.shape) // 4) if picture is None else picture
            size = LONGER_SIDE * np.array(picture.shape[1::-1]) / max(picture.shape[:2])
            if room and result.state == "tracking":
                for wall, place in free_places(room, size):
                    places.setdefault(wall.id, place)
            if room and result.state != "lost":
                for wall in room.faces:
                    if wall.id in places:
                        paint(image, room, wall, places[wall.id], size, picture)
            video.write_image(image)
        unfinished.pop_all()
    advice = "" if places else ". Show the camera a wall together with the floor"
    print(f"{args.output}: pictures hung: {len(places)}{advice}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", nargs="?", type=Path, help="default: the packaged clip")
    parser.add_argument("--camera", type=Path, metavar="FILE", help="its calibration")
    parser.add_argument("--camera-height", type=float, metavar="METRES", help="above the floor")
    parser.add_argument("--picture", type=Path, metavar="FILE", help="default: a sunset")
    parser.add_argument("-o", "--output", type=Path, default=Path("hung.mp4"), help="default: %(default)s")
    add_engine_options(parser)
    args = parser.parse_args(arguments)
    if args.video is None:
        if args.camera or args.camera_height is not None:
            parser.error("--camera and --camera-height describe your own video: name it too")
        args.video, args.camera, args.camera_height = demo.CLIP, demo.CAMERA, demo.CAMERA_HEIGHT
    try:
        hang(args)
    except roombox.RoomboxError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
