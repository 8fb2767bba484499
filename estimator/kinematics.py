"""From raw tracks to smooth positions and velocities, without inventing motion.

A position is a moving average, and a velocity the displacement across the same span. Both come from frames
in which the fish was seen, at their true times, and never reach across an implausible jump. The kernels
only look back, so a live stream and a whole recording get the same numbers.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .frames import JUMP_FACTOR, check_fps, smoothing_frames

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_USUAL_SPEED_S = 3.0  # how long the group's usual speed is remembered
_LONGEST_JUMP_S = 0.5

# NaN marks what is unknown, so only some fast-math flags are safe: even "reassoc" breaks `isfinite`.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "nsz"})


@dataclass(frozen=True)
class Motion:
    """Smoothed tracks with a row for each input frame. NaN marks what was not measured."""

    times: Floats  # (frames,) seconds
    positions: Floats  # (frames, fish, 2)
    velocities: Floats  # (frames, fish, 2) in the positions' unit per second
    jumps: Flags  # (frames, fish): the fish got here by an implausible step

    @property
    def speeds(self) -> Floats:
        return np.hypot(self.velocities[..., 0], self.velocities[..., 1])


def measure_motion(
    positions: ArrayLike,
    fps: float,
    times: ArrayLike | None = None,
    smoothing_s: float = 0.15,
    jump_factor: float = JUMP_FACTOR,
) -> Motion:
    """Smooth `positions` (frames, fish, 2; NaN for gaps) with an average centred on each frame.

    A gap shorter than the smoothing is spanned by the frames on its two sides; a longer one stays NaN.
    A step counts as a jump when it is `jump_factor` times the group's usual one and does not carry on from
    the step before it. `math.inf` accepts every step.
    """
    positions, times = check_tracks(positions, fps, times)
    jumps = np.zeros(positions.shape[:2], np.bool_)
    memory = jump_memory(positions.shape[1])
    find_jumps(times, positions, 0, float(fps), float(jump_factor), *memory, jumps, np.empty(jumps.shape))
    span = smoothing_frames(smoothing_s, fps)
    smoothed, velocities = np.empty_like(positions), np.empty_like(positions)
    smooth(times, positions, jumps, 0, float(fps), span, 0, smoothed, velocities)
    return Motion(times, smoothed, velocities, jumps)


def check_tracks(positions: ArrayLike, fps: float, times: ArrayLike | None) -> tuple[Floats, Floats]:
    """Positions and times as float arrays, or a ValueError that says what is wrong with them."""
    check_fps(fps)
    positions = np.require(positions, np.float64, ["C", "W", "E"])
    if positions.ndim != 3 or positions.shape[2] != 2 or positions.shape[1] == 0:
        raise ValueError(f"positions must have the shape (frames, fish, 2), not {positions.shape}")
    if times is None:
        return positions, np.arange(len(positions)) / fps
    times = np.require(times, np.float64, ["C", "W", "E"])
    if times.shape != positions.shape[:1]:
        raise ValueError(f"times must have the shape ({len(positions)},), one per frame, not {times.shape}")
    bad = ~np.isfinite(times)
    bad[1:] |= times[1:] <= times[:-1]
    if bad.any():
        raise ValueError(f"times must be finite and increasing, but frame {bad.argmax()} is not")
    if len(times) > 2 and not 0.1 < (frames_apart := np.median(np.diff(times)) * fps) < 10:
        raise ValueError(f"times are {frames_apart / fps:g} apart, which is not seconds at {fps:g} fps")
    return positions, times


def unit(vectors: Floats) -> Floats:
    """`vectors` (..., 2) at length 1; NaN where one has no direction."""
    length = np.hypot(vectors[..., :1], vectors[..., 1:])
    return vectors / np.where(length > 0, length, np.nan)


def jump_memory(fish: int) -> tuple[Floats, Floats]:
    """What `find_jumps` carries from one call to the next.

    For each fish, its last sighting (time, x, y) and step (vx, vy, and for how long it has been jumping).
    For the group, the fading sum and count of its speeds.
    """
    return np.full((fish, 6), np.nan), np.zeros(2)


@kernel
def find_jumps(
    times: Floats,
    positions: Floats,
    start: int,
    fps: float,
    factor: float,
    last: Floats,
    usual: Floats,
    jumps: Flags,
    jitter: Floats,
) -> None:
    """From frame `start` on, fill `jumps`, and `jitter`: how far each step departs from the one before."""
    for t in range(start, len(times)):
        limit = factor * usual[0] / usual[1] if usual[1] > 0 else 0.0
        fade = math.exp((times[t - 1] - times[t]) / _USUAL_SPEED_S) if t else 1.0
        total, count = usual[0] * fade, usual[1] * fade
        for i in range(positions.shape[1]):
            x, y = positions[t, i, 0], positions[t, i, 1]
            jumps[t, i], jitter[t, i] = False, 0.0
            if not math.isfinite(x + y):
                continue
            elapsed = max(times[t] - last[i, 0], 1 / fps)  # two stamps close together are not a dart
            vx, vy = (x - last[i, 1]) / elapsed, (y - last[i, 2]) / elapsed
            speed = math.sqrt(vx * vx + vy * vy)
            change = math.sqrt((vx - last[i, 3]) ** 2 + (vy - last[i, 4]) ** 2)
            # A dart carries on from the step before. So does a jump that a tracker has filled in along a
            # straight line, but in steps more equal than a fish makes.
            filled_in = 0 < last[i, 5] < _LONGEST_JUMP_S and change < speed / 20
            first_step = math.isnan(change) and usual[1] == 0  # nothing to compare it with
            jump = speed > limit and not first_step and (filled_in or not change < speed / 2)
            if not jump and speed > 0:
                total, count = total + speed, count + 1
            if not jump and last[i, 5] == 0 and change > 0:
                jitter[t, i] = change / fps
            jumps[t, i] = jump
            last[i, 0], last[i, 1], last[i, 2] = times[t], x, y
            last[i, 3], last[i, 4], last[i, 5] = vx, vy, (last[i, 5] + elapsed if jump else 0.0)
        usual[0], usual[1] = total, count


@kernel
def smooth(
    times: Floats,
    positions: Floats,
    jumps: Flags,
    start: int,
    fps: float,
    span: int,
    delay: int,
    smoothed: Floats,
    velocities: Floats,
) -> None:
    """From frame `start` on, fill row t with the motion `delay` frame times before frame t.

    With nothing missing this is a moving average of `span` frames and its forward difference. With a delay
    of `(span + 1) // 2`, no frame after t is read.
    """
    frames, period = len(times), 1 / fps
    for t in range(start, frames):
        centre = times[t] - delay * period
        newest = oldest = t
        ahead = (span + 1) // 2 - delay
        while ahead and newest + 1 < frames and times[newest + 1] < times[t] + (ahead + 0.5) * period:
            newest += 1
        while oldest and times[oldest - 1] > centre - (span // 2 + 0.5) * period:
            oldest -= 1
        for i in range(positions.shape[1]):
            first = final = -1
            count, sum_t, sum_x, sum_y = 0, 0.0, 0.0, 0.0
            for s in range(oldest, newest + 1):
                if not math.isfinite(positions[s, i, 0] + positions[s, i, 1]):
                    continue
                if first >= 0 and jumps[s, i] and times[s] > centre + period / 4:
                    break
                if first < 0 or jumps[s, i]:
                    first, count, sum_t, sum_x, sum_y = s, 0, 0.0, 0.0, 0.0
                else:  # sums run from the first sighting, so that a fish at rest stays exactly at rest
                    count += 1
                    sum_t += times[final] - centre
                    sum_x += positions[final, i, 0] - positions[first, i, 0]
                    sum_y += positions[final, i, 1] - positions[first, i, 1]
                final = s
            elapsed = times[final] - times[first]
            surrounded = times[first] < centre + period / 4 and times[final] > centre - period / 4
            known = count > 0 and surrounded and elapsed > (span / 2 - 0.25) * period
            for axis, total in enumerate((sum_x, sum_y)):
                origin = positions[first, i, axis]
                velocity = (positions[final, i, axis] - origin) / elapsed if known else math.nan
                velocities[t, i, axis] = velocity
                smoothed[t, i, axis] = origin + (total - velocity * sum_t) / count


@kernel
def frame_before(times: Floats, t: int, seconds: float, fps: float) -> int:
    """The frame nearest to `seconds` before frame t, or -1 if dropped frames leave none near enough."""
    wanted = times[t] - seconds - 0.01 / fps  # the nudge settles ties, whatever the rounding
    while t and abs(times[t - 1] - wanted) < abs(times[t] - wanted):
        t -= 1
    return t if abs(times[t] - wanted) < max(0.6 / fps, seconds / 3) else -1
