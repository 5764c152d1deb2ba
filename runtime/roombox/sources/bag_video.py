"""A topic of H.264 or other video packets, turned into plain Image messages by PyAV."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from roombox.errors import InputError
from roombox.sources.bag_file import Record
from roombox.sources.messages.frames import seconds_from_stamp
from roombox.sources.pictures import MAX_PIXELS

_DECODERS = {"H.264": "h264", "H.265": "hevc", "VP9": "vp9", "AV1": "libdav1d"}
_MOST_DELAYED = 64


def with_video_decoded(records: Iterable[Record], topic: str, codec: str) -> Iterator[Record]:
    """Other topics pass through. Packets before the first key frame, and damaged ones, give no picture."""
    try:
        import av
    except ImportError as error:
        raise InputError(f"{topic} holds {codec} video: install roombox's `bags` extra to read it") from error
    decoder: Any = av.CodecContext.create(_DECODERS[codec], "r")
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    sent: deque[tuple[int, float, Any]] = deque(maxlen=_MOST_DELAYED)

    def pictures(packet: av.Packet | None) -> Iterator[Record]:
        with suppress(av.FFmpegError):
            for frame in decoder.decode(packet):
                while sent and sent[0][0] < (frame.pts or 0) and (frame.key_frame or not decoder.has_b_frames):
                    sent.popleft()
                if sent:
                    # Pictures come out in the order of showing, which with B-frames is not that of their packets.
                    sent.remove(oldest := min(sent, key=lambda packet: seconds_from_stamp(packet[2].stamp)))
                    yield topic, oldest[1], _image_message(frame, oldest[2])

    count = 0
    for number, (name, recorded, message) in enumerate(records):
        if name != topic:
            yield name, recorded, message
        elif len(message.data):  # An empty packet would end the stream.
            packet = av.Packet(len(message.data))
            packet.update(bytes(message.data))
            packet.pts = number
            sent.append((number, recorded, message.header))
            for picture in pictures(packet):
                count += 1
                yield picture
    last = list(pictures(None))
    if not (count or last):
        raise InputError(f"{topic} holds {codec} video with no whole key frame: record from the encoder's start")
    yield from last


def _image_message(frame: Any, header: Any) -> SimpleNamespace:
    shape = {"width": frame.width, "height": frame.height, "step": 3 * frame.width}
    data = frame.to_ndarray(format="bgr24").ravel()
    return SimpleNamespace(header=header, encoding="bgr8", is_bigendian=False, data=data, **shape)
