"""Which of a bag's topics hold the picture, its calibration and perhaps its depth."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import Any

from roombox.errors import InputError
from roombox.sources.bag_file import CAMERA_INFO, IMAGES, BagFile
from roombox.sources.messages.camera_info import info_topic_of
from roombox.sources.messages.images import DEPTH_ENCODINGS, TRANSPORT, encoding_of

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topics:
    image: str
    info: str | None
    maps: list[str]
    """Those in an encoding of depth, which confidence, disparity and infrared share."""


def choose_topics(bag: BagFile, image: str | None) -> Topics:
    samples = {topic: message for topic in bag.topics(*IMAGES) if (message := bag.first(topic))}
    maps = [topic for topic, message in samples.items() if _may_be_depth(topic, message)]
    pictures = [topic for topic in samples if topic not in maps]
    if not pictures:
        only = f", only depth ({', '.join(maps)})" if maps else ""
        remedy = "record a camera's image topic" if len(samples) == len(bag.topics(*IMAGES)) else "it may be damaged"
        raise InputError(f"{bag.path} holds no colour or grey picture{only}: {remedy}")
    image = named_topic(image, pictures, "picture", bag) if image else _only_picture(pictures, samples, bag)
    return Topics(image, info_for(bag, image), maps)


def info_for(bag: BagFile, image: str) -> str | None:
    """The CameraInfo topic of an image topic."""
    infos = [topic for topic in bag.topics(CAMERA_INFO) if bag.first(topic)]
    if (beside := info_topic_of(TRANSPORT.sub("", image))) in infos:
        return beside
    frame = bag.frame_of(image)
    in_frame = [topic for topic in infos if frame and bag.frame_of(topic) == frame]
    # The two halves of a stereo pair may share a frame, so that alone picks a calibration only if it is unique.
    return in_frame[0] if len(in_frame) == 1 else None


def _may_be_depth(topic: str, message: Any) -> bool:
    encoding = encoding_of(message)
    return encoding in DEPTH_ENCODINGS or (encoding == "mono16" and "depth" in topic.lower())


def named_topic(wanted: str, topics: list[str], kind: str, bag: BagFile) -> str:
    for topic in topics:
        if topic.lstrip("/") == wanted.lstrip("/"):
            return topic
    raise InputError(f"{bag.path} has no {kind} topic {wanted}. Choose from: {', '.join(topics) or 'none'}")


def _only_picture(topics: list[str], samples: dict[str, Any], bag: BagFile) -> str:
    # A topic that was recorded both raw and compressed is one camera.
    cameras = [topic for topic in topics if not (TRANSPORT.search(topic) and TRANSPORT.sub("", topic) in topics)]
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
