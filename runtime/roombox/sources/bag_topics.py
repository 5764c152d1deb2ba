"""Which of a bag's topics hold the picture, its calibration and its depth."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import Any

from roombox.errors import InputError
from roombox.ros.camera_info import info_topic_of
from roombox.ros.images import DEPTH_ENCODINGS, depth_from_message, encoding_of, image_from_message
from roombox.sources.bag_file import CAMERA_INFO, IMAGES, BagFile

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topics:
    image: str
    info: str | None
    depth: str | None


def choose_topics(bag: BagFile, image: str | None, depth: str | None) -> Topics:
    samples = {topic: bag.first(topic) for topic in bag.topics(*IMAGES)}
    depths = [topic for topic, message in samples.items() if _is_depth(topic, message)]
    pictures = [topic for topic in samples if topic not in depths]
    if not pictures:
        only = f", only depth ({', '.join(depths)})" if depths else ""
        raise InputError(f"{bag.path} holds no colour or grey picture{only}: record a camera's image topic")
    image = _named(image, pictures, "picture", bag) if image else _only_picture(pictures, samples, bag)
    frame = samples[image].header.frame_id

    infos = bag.topics(CAMERA_INFO)
    in_frame = [topic for topic in infos if frame and bag.first(topic).header.frame_id == frame]
    # The two halves of a stereo pair may share a frame, so that alone picks a calibration only if it is unique.
    info = info_topic_of(image) if info_topic_of(image) in infos else in_frame[0] if len(in_frame) == 1 else None

    registered = (topic for topic in depths if _is_registered(samples[topic], samples[image]))
    return Topics(image, info, _named(depth, depths, "depth", bag) if depth else next(registered, None))


def _is_depth(topic: str, message: Any) -> bool:
    encoding = encoding_of(message)
    return encoding in DEPTH_ENCODINGS or (encoding == "mono16" and "depth" in topic.lower())


def _is_registered(depth: Any, image: Any) -> bool:
    """In the same frame and of the same shape. Depth that was not asked for must never stop a run."""
    if not image.header.frame_id or depth.header.frame_id != image.header.frame_id:
        return False
    try:
        height, width = image_from_message(image).shape[:2]
        depth_height, depth_width = depth_from_message(depth).shape
    except InputError:
        return False
    return abs(depth_width * height - depth_height * width) <= max(width, height)


def _named(wanted: str, topics: list[str], kind: str, bag: BagFile) -> str:
    for topic in topics:
        if topic.lstrip("/") == wanted.lstrip("/"):
            return topic
    raise InputError(f"{bag.path} has no {kind} topic {wanted}. Choose from: {', '.join(topics) or 'none'}")


def _only_picture(topics: list[str], samples: dict[str, Any], bag: BagFile) -> str:
    # A topic that was recorded both raw and compressed is one camera.
    cameras = [topic for topic in topics if not (topic.endswith("/compressed") and topic.rpartition("/")[0] in topics)]
    colour = [topic for topic in cameras if not encoding_of(samples[topic]).startswith(("mono", "8uc1"))]
    chosen, *others = colour or cameras
    if others:
        raise InputError(
            f"{bag.path} has several image topics: choose one with --topic, or open_source(path, topic=...). "
            f"They are {', '.join(topics)}"
        )
    if len(cameras) > 1:
        _log.warning("reading %s, the only colour topic of %s", chosen, ", ".join(cameras))
    return chosen
