"""Render the clip that `roombox demo` tracks. Needs ffmpeg: python -m roombox_export.demo_clip"""

import subprocess

from roombox.commands.demo import CAMERA, CAMERA_HEIGHT, CLIP
from roombox.geometry.camera_files import write_camera
from roombox_export.evaluation.clips import FPS, walk

_LIVING_ROOM = 167


def main() -> None:
    clip = walk(_LIVING_ROOM, (640, 480), camera_height=CAMERA_HEIGHT, fov_degrees=90)
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", "640x480", "-r", str(FPS), "-i", "-"]
    # OpenCV's own encoder would make a file several times larger.
    encoded = ["-c:v", "libx264", "-crf", "27", "-pix_fmt", "yuv420p", str(CLIP)]
    frames = b"".join(moment.image.tobytes() for moment in clip.moments())
    subprocess.run(["ffmpeg", "-y", "-loglevel", "error", *raw, *encoded], input=frames, check=True)
    write_camera(clip.camera, CAMERA, "demo")
    print(f"Wrote {CLIP}. The room is {clip.bounds[1].round(2)} metres.")


if __name__ == "__main__":
    main()
