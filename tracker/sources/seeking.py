"""Stretches of footage, without decoding everything before them."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import chain, dropwhile

import av

from tracker.sources import Frame
from tracker.sources.footage import EightBits, Footage, Pictures, Video, to_grey

SLOWEST_FRAME_S = 10


def frames_near(footage: Footage, time_s: float) -> Iterator[Frame]:
    """The frames from the last one at or before `time_s` that is quick to reach: in a video, a keyframe.

    After a jump in a video, times are its own timestamps, whatever rate it was opened with, and the numbers
    are estimates.
    """
    if isinstance(footage, Pictures):
        rest, skipped = copy(footage), int(time_s * footage.fps)
        rest.files = footage.files[skipped:]
        for frame in rest.frames():
            yield Frame(frame.number + skipped, (frame.number + skipped) / footage.fps, frame.image)
    else:
        jumped = _after_seek(footage, time_s)
        first = next(jumped, None)
        # Streams without an index or without timestamps can only be read from their start.
        yield from chain([first], jumped) if first and first.time_s <= time_s + 1e-3 else footage.frames()


def stated_duration(footage: Footage) -> float:
    """By the clock that `frames_near` goes by. 0 if the file doesn't say, or can't be believed."""
    if isinstance(footage, Pictures):
        return footage.length / footage.fps
    with footage.open() as container:
        stated_s = (container.duration or 0) / av.time_base
    return stated_s if 0 < stated_s <= SLOWEST_FRAME_S * (footage.length or 0) else 0.0


def frames_from(footage: Footage, time_s: float) -> Iterator[Frame]:
    return dropwhile(lambda frame: frame.time_s < time_s, frames_near(footage, time_s))


def _after_seek(video: Video, time_s: float) -> Iterator[Frame]:
    with video.open() as container:
        stream = container.streams.video[0]
        to_8_bits = EightBits()
        if container.format.name == "avi" and stream.codec_context.has_b_frames:
            return  # its stamps are in the order of decoding, which only a reading from the start can undo
        with suppress(av.FFmpegError):  # damage ends the stretch
            if stream.time_base is None or (start_s := _first_time(video)) is None:
                return
            container.seek(int((start_s + time_s) / stream.time_base), stream=stream)
            for picture in container.decode(stream):
                if picture.time is None:
                    return
                yield Frame(
                    round((picture.time - start_s) * video.fps),
                    picture.time - start_s,
                    to_8_bits(to_grey(picture)),
                )


@lru_cache(maxsize=1)
def _first_time(video: Video) -> float | None:
    """Where `Video.frames` puts time 0. It isn't always the start that the stream states."""
    return next((picture.time for _, picture in video.decode()), None)
