"""A span of a session as an MP4 that any player shows."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from rig.errors import UserError
from rig.export.overlay import Overlay
from rig.export.pictures import open_pictures
from rig.files import drafted
from rig.session.reader import Session

TICK = Fraction(1, 90_000)


def frames_between(session: Session, start_s: float | None, end_s: float | None) -> range:
    if not len(session.times):
        raise UserError(f"{session.folder} holds no frame, so there is nothing to draw.")
    edges = np.searchsorted(
        session.times, np.subtract([start_s or 0, np.inf if end_s is None else end_s], 1e-6)
    )
    if not (frames := range(*edges)):
        raise UserError(
            f"No frame lies between --start and --end. The session lasts {session.duration_s:.2f} s."
        )
    return frames


def write_movie(
    session: Session,
    file: Path,
    frames: range,
    footage: Path | None = None,
    progress: Callable[[Iterator], Iterable] = iter,
) -> str | None:
    """Each frame keeps its true time. Says so if some have no picture.

    `footage` is where a replay's source is, if it has moved.
    """
    pictures = open_pictures(session, frames, footage)
    overlay = Overlay(session, frames, footage=pictures is not None)
    shown = progress(pictures or ((frame, None) for frame in frames))
    with drafted(file) as draft:
        drawn = (
            (session.times[k] - session.times[frames.start], overlay.draw(k, picture)) for k, picture in shown
        )
        lacking = len(frames) - _encode(draft, overlay.size, session.manifest.fps, drawn)
    if lacking:
        return f"{file.name} leaves out {lacking:,} of its {len(frames):,} frames, which have no picture."
    return None


def _encode(file: Path, size: tuple[int, int], fps: float, images: Iterable[tuple[float, np.ndarray]]) -> int:
    """Returns the number of pictures."""
    with av.open(str(file.resolve()), "w", container_options={"movflags": "faststart"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height = size
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", TICK
        stream.codec_context.colorspace = 6  # BT.601, which OpenCV converts to
        count = 0
        for time_s, image in images:
            planes: np.ndarray = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
            picture = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            picture.pts, picture.time_base = round(time_s / TICK), TICK
            container.mux(stream.encode(picture))
            count += 1
        if not count:
            raise UserError("The footage has no picture of any of these frames.")
        container.mux(stream.encode(None))
    return count
