"""When each imported frame was, from whatever the file and the user say. Nothing is assumed."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rig import limits
from rig.errors import UserError
from rig.importing.tracked import Tracked

ASK = "Give the frame rate with --fps."
LATEST = 1e15  # a frame or a time; beyond it, numbers lose their last digits
# More skipped frames than both of these come of a wrong number, and would take hours to write.
EMPTY_FRAMES = 100_000
EMPTY_PER_ROW = 100


class Clock(NamedTuple):
    fps: float
    frames: np.ndarray  # the session's frame for each of the file's rows
    times: np.ndarray  # of each of the session's frames, from 0
    origin_s: float  # the first frame's time on the file's clock
    notes: list[str]


def find_clock(file: Path, tracked: Tracked, fps: float | None) -> Clock:
    """`fps` is the user's word on the video's rate, and overrides the file's."""
    rows, stamps = len(tracked.positions), tracked.times
    for name, values in (("frame", tracked.frames), ("time", stamps)):
        if values is not None and (wild := np.abs(values) > LATEST).any():
            raise UserError(f"{file} has the {name} {values[wild][0]:g}. The limit is {LATEST:g}.")
    numbers = tracked.frames
    if numbers is None:
        numbers = np.arange(rows) if stamps is None or rows < 2 else _count_frames(stamps)
    limits.require_room(file, numbers[-1] - numbers[0] + 1, len(tracked.names))
    # A tracker that took every 5th frame saw a video of a fifth of the rate, not one that is mostly gaps.
    stride = max(int(np.gcd.reduce(np.diff(numbers).astype(np.int64))), 1) if rows > 2 else 1
    frames = ((numbers - numbers[0]) // stride).astype(np.int64)
    if frames[-1] - rows > max(EMPTY_FRAMES, EMPTY_PER_ROW * rows):
        name, keys = ("time", stamps) if tracked.frames is None and stamps is not None else ("frame", numbers)
        before, after = keys[np.diff(frames).argmax() :][:2]
        raise UserError(
            f"{file}: {name} {after:.12g} follows {before:.12g}, and nearly all of the "
            f"{frames[-1] + 1:,} frames would be empty. Correct it, or import the parts one by one."
        )
    every = np.arange(frames[-1] + 1)

    source, times = "--fps" if fps else "the file", None
    if rate := fps or (tracked.fps if stamps is None else None):
        rate /= stride
    elif stamps is None or rows < 2 or np.array_equal(stamps - stamps[0], numbers - numbers[0]):
        raise UserError(f"{file} doesn't state its frame rate. {ASK}")  # times that merely count are frames
    else:
        source, (rate, uneven) = "the file's times", _rate(file, frames, stamps)
        times = np.interp(every, frames, stamps - stamps[0]) if uneven else None
    if not limits.FPS_RANGE[0] <= rate <= limits.FPS_RANGE[1]:
        raise UserError(
            f"{file} has {rate:g} frames a second by {source}, and the limits are {{:g}} and {{:g}}. ".format(
                *limits.FPS_RANGE
            )
            + ASK
        )

    notes = [
        f"{rate:.6g} frames a second, by {source}"
        + (f": the frames go up by {stride}." if stride > 1 else ".")
    ]
    origin_s = float(stamps[0] if stamps is not None and not fps else numbers[0] / stride / rate)
    if abs(origin_s) * rate < 1.5:  # it counts from 1
        origin_s = 0.0
    else:
        notes.append(f"The session's time 0 is {origin_s:.3f} s in the file.")
    return Clock(rate, frames, every / rate if times is None else times, origin_s, notes)


def _count_frames(stamps: np.ndarray) -> np.ndarray:
    """Frame numbers for times in order, leaving room where frames are missing."""
    steps = np.maximum(np.diff(stamps), 1e-9)
    return np.r_[0, np.cumsum(np.maximum(np.round(steps / _period(steps)), 1))]


def _period(steps: np.ndarray) -> float:
    """The mean step, pauses left out. Rounded times make the median too short or too long."""
    return float(steps[steps < 1.75 * np.median(steps)].mean())


def _resolution(stamps: np.ndarray) -> float:
    """The last decimal place that the times were written to."""
    places = (k for k in range(7) if np.allclose(stamps * 10**k, np.round(stamps * 10**k), rtol=0, atol=1e-3))
    return 10.0 ** -next(places, 7)


def _rate(file: Path, frames: np.ndarray, stamps: np.ndarray) -> tuple[float, bool]:
    """The frame rate, and whether the times stray from it by more than their rounding.

    Rounded times must not be kept: at 30 frames a second, hundredths would make speeds jump by a third.
    """
    if not np.isfinite(stamps).all() or stamps[-1] <= stamps[0]:
        raise UserError(f"{file}: some of the times are missing, or they don't advance. {ASK}")
    elapsed = stamps - stamps[0]
    single = np.array_equal(stamps.astype(np.float32), stamps)
    rounding = 1.05 * max(_resolution(stamps), float(np.spacing(np.float32(stamps[-1]))) if single else 0.0)
    fitted = 1 / np.polyfit(frames, elapsed, 1)[0]
    for rate in (max(round(fitted), 1), fitted):
        if np.ptp(elapsed - frames / rate) <= rounding * (1 if isinstance(rate, int) else 1.3):
            return float(rate), False
    if (backward := np.diff(stamps) <= 0).any():
        before, after = stamps[backward.argmax() :][:2]
        raise UserError(
            f"{file}: the time {after:g} follows {before:g}. Correct it, or override the times with --fps."
        )
    return round(1 / _period(np.diff(stamps) / np.diff(frames)), 3), True
