"""The pictures that a session's frames were tracked in."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from rig.bus.messages import FrameFilmed
from rig.errors import UserError
from rig.session.manifest import VIDEO, FileReference
from rig.session.reader import Session
from tracker.sources.footage import Footage, Pictures, open_footage
from tracker.sources.seeking import frames_from

Numbered = Iterator[tuple[int, np.ndarray]]
PictureSource = Callable[[range], Numbered]


def open_pictures(session: Session, frames: range, moved_to: Path | None = None) -> Numbered | None:
    """Each of `frames` that has a picture, with it. None for a session that never had any."""
    source = picture_source(session, moved_to)
    return source(frames) if source else None


def picture_source(session: Session, moved_to: Path | None = None) -> PictureSource | None:
    """Checks the footage once, for any number of readings. `moved_to` is where a replay's footage is now."""
    if session.manifest.kind == "replay":
        return _replayed(session, moved_to)
    if moved_to:
        raise UserError("--footage is for a replay whose footage has moved, and this session is no replay.")
    filmed = session.columns(FrameFilmed, "frame")["frame"]
    if not len(filmed := filmed[filmed < len(session.times)]):
        return None
    times = session.times[filmed] - session.times[filmed[0]]
    return partial(_by_time, open_footage(session.folder / VIDEO), filmed, times)


def _replayed(session: Session, moved_to: Path | None) -> PictureSource:
    (source,) = session.manifest.sources
    path, given_fps = moved_to or Path(source.path), session.manifest.experiment["camera"].get("fps")
    if not path.exists():
        raise UserError(f"The footage is not at {path}. Say where it is with --footage.")
    footage = open_footage(path, given_fps)
    if FileReference.of(path, footage.files).sha256 != source.sha256:
        raise UserError(f"{path} is not the footage that was replayed: its checksum differs.")
    if given_fps and not isinstance(footage, Pictures):  # the timestamps were overridden, so count instead
        return partial(_by_count, footage)
    return partial(_by_time, footage, np.arange(len(session.times)), session.times)


def _by_count(footage: Footage, frames: range) -> Numbered:
    counted = zip(range(frames.stop), footage.frames(), strict=False)
    return ((frame.number, frame.image) for _, frame in counted if frame.number in frames)


def _by_time(footage: Footage, numbers: np.ndarray, times: np.ndarray, frames: range) -> Numbered:
    """`times` says when the frames `numbers` come in the footage."""
    edges = np.r_[-np.inf, (times[1:] + times[:-1]) / 2, times[-1] + 0.5 / footage.fps]
    for picture in frames_from(footage, max(edges[np.searchsorted(numbers, frames.start)], 0)):
        at = np.searchsorted(edges, picture.time_s) - 1
        if at == len(numbers) or numbers[at] >= frames.stop:
            return
        if numbers[at] in frames:
            yield int(numbers[at]), picture.image
