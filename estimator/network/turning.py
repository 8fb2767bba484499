"""The turning model: real fish steer more than they add velocities.

The sine of each fish's change of heading is regressed on the sideways part of each neighbour's bearing
(attraction) and heading (alignment), of the stimulus, and of terms for the walls, for crowding and
for the fish's own habits.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..frames import whole_frames
from ..kinematics import Floats, frame_before, kernel
from .scene import Scene, bearing, observe
from .settings import NetworkSettings, Timing
from .steady import steady

# Columns of a row. After them come each fish's bearing, and then each fish's heading.
STIMULUS, INWARD, RIM, OUTBOUND = range(4)  # the stimulus and the walls
HANDEDNESS, ALONG_X, ALONG_Y, TURNING, TURNED = range(4, 9)  # habits of the fish's own
CROWDING, ALL_BEARINGS, ALL_HEADINGS, TURN, NEIGHBOURS = range(9, 14)

# In a polarised school the fit trades attraction against alignment, so a blend is surer than either.
ALIGNMENT_SHARE = 0.7

_ROW_S = 0.1  # rows closer than this repeat each other
_SECONDS_AT_ONCE = 40  # bounds the memory of a long recording
_MIN_SECONDS = 5.0  # of rows, for a coefficient to be reported
_RIDGE = 1e-3  # for each row; only settles columns that are all but equal


@dataclass(frozen=True)
class Turning:
    """Radians turned in `turn_s` for a cause straight abeam; negative is away. NaN with too little data."""

    attraction: Floats  # (fish, fish): [i, j] is how i turns towards j's position
    alignment: Floats  # (fish, fish): [i, j] is how i turns towards j's heading
    stimulus: Floats  # (fish,)
    seconds: Floats  # (fish,) how much of each fish's swimming was used

    @property
    def pull(self) -> Floats:
        """(fish, fish) attraction and alignment as one edge: the best guide to who follows whom."""
        return self.attraction + ALIGNMENT_SHARE * self.alignment


def fit_turning(
    positions: ArrayLike,
    fps: float,
    stimulus: ArrayLike | None = None,
    times: ArrayLike | None = None,
    settings: NetworkSettings = NetworkSettings(),  # noqa: B008 (it is frozen)
) -> Turning:
    """Fit the turning model to one whole condition. The arguments are those of `fit_network`."""
    timing = Timing.of(settings, fps)
    scene = steady(observe(positions, fps, stimulus, times, settings), timing)
    return fit_steering(scene, timing, tank_sums(scene, 0))[0]


def fit_steering(scene: Scene, timing: Timing, tank: Floats) -> tuple[Turning, Floats]:
    """The turning model of a scene, and the `second_sums` that its tests start from."""
    fish = scene.positions.shape[1]
    width = NEIGHBOURS + 2 * fish
    gram, counts = np.zeros((fish, width, width)), np.zeros((fish, width))
    seconds = [np.empty((fish, 0, NEIGHBOURS, width))]
    for rows in _chunks(scene, timing, tank):
        seconds.append(second_sums(rows))
        flat = rows.reshape(fish, -1, width)
        gram += flat.mT @ flat
        counts += np.count_nonzero(flat, axis=1)

    used = np.r_[:ALL_BEARINGS, NEIGHBOURS:width]
    ridge = _RIDGE * (1 + counts[:, HANDEDNESS, None, None]) * np.eye(len(used))
    fitted = np.zeros((fish, width))
    fitted[:, used] = np.linalg.solve(gram[:, used][:, :, used] + ridge, gram[:, used, TURN, None])[..., 0]
    frame_s = np.median(np.diff(scene.times)) if len(scene.times) > 1 else 0.0
    measured_s = counts * row_stride(timing) * frame_s
    fitted[measured_s < _MIN_SECONDS] = np.nan
    attraction, alignment = np.split(fitted[:, NEIGHBOURS:], 2, axis=1)
    turning = Turning(attraction, alignment, fitted[:, STIMULUS], measured_s[:, HANDEDNESS])
    return turning, np.concatenate(seconds, axis=1)


def second_sums(rows: Floats) -> Floats:
    """From rows (..., rows, columns), the products of the columns up to TURN with every column."""
    return rows[..., :NEIGHBOURS].mT @ rows


def row_stride(timing: Timing) -> int:
    return max(1, whole_frames(_ROW_S, timing.fps))


def _chunks(scene: Scene, timing: Timing, tank: Floats) -> Iterator[Floats]:
    """The scene's rows as (fish, seconds, rows, columns), a few seconds at a time."""
    stride = row_stride(timing)
    per_second = max(1, round(timing.fps / stride))
    chunk = _SECONDS_AT_ONCE * per_second * stride
    for start in range(0, len(scene.times), chunk):
        frames = np.arange(start, min(start + chunk, len(scene.times)), stride)
        frames = np.append(frames, np.zeros(-len(frames) % per_second, np.int64))  # frame 0 has no turn
        rows = steering_rows(scene, frames, timing, tank)
        yield rows.reshape(len(rows), -1, per_second, rows.shape[-1])


@kernel
def tank_sums(scene: Scene, start: int) -> Floats:
    """Sums of 1, x, y, x² + y² and speed from frame `start` on.

    Imported tracks come with no outline of the tank, so its centre and size are taken from where fish go.
    """
    sums = np.zeros(5)
    for t in range(start, len(scene.times)):
        for i in range(scene.positions.shape[1]):
            x, y = scene.positions[t, i, 0], scene.positions[t, i, 1]
            speed = math.sqrt(scene.velocities[t, i, 0] ** 2 + scene.velocities[t, i, 1] ** 2)
            if speed >= 0:
                for k, value in enumerate((1.0, x, y, x * x + y * y, speed)):
                    sums[k] += value
    return sums


@kernel
def steering_rows(scene: Scene, frames: NDArray[np.int64], timing: Timing, tank: Floats) -> Floats:
    """(fish, frames, columns) rows for the turns that end at `frames`; all zero where one is not usable."""
    times, positions, velocities, stimulus, jitter = scene
    fish = positions.shape[1]
    rows, heading = np.zeros((fish, len(frames), NEIGHBOURS + 2 * fish)), np.zeros((fish, 2))
    cx, cy = tank[1] / tank[0], tank[2] / tank[0]
    radius = math.sqrt(tank[3] / tank[0] - cx * cx - cy * cy)
    personal = 0.3 * tank[4] / tank[0]  # 0.3 s of swimming is about a body length
    if not (radius > 0 and personal > 0):
        return rows

    for k in range(len(frames)):
        t = frames[k]
        s = frame_before(times, t, timing.turn / timing.fps, timing.fps)
        if s < 0 or s == t:
            continue
        just_before = frame_before(times, s, max(timing.turn // 3, 1) / timing.fps, timing.fps)
        before = frame_before(times, s, timing.turn / timing.fps, timing.fps)
        reached = missed = False
        for i in range(fish):
            shake = 0.0
            for u in range(s, t + 1):
                shake += jitter[u, i]
            speed = math.sqrt(velocities[s, i, 0] ** 2 + velocities[s, i, 1] ** 2)
            # The heading of a fish that moves little more than its track jitters is noise.
            moving = speed * timing.span / timing.fps > 1.5 * shake / (t + 1 - s)
            for axis in range(2):
                heading[i, axis] = velocities[s, i, axis] / speed if moving else 0.0
            stimulated = stimulus[s, i, 0] != 0 or stimulus[s, i, 1] != 0
            reached, missed = reached or stimulated, missed or (moving and not stimulated)
        if reached and missed:  # a patch: a turn towards it, or into it, would pass for following its fish
            continue

        for i in range(fish):
            hx, hy, sx, sy = heading[i, 0], heading[i, 1], stimulus[s, i, 0], stimulus[s, i, 1]
            speed = math.sqrt(velocities[t, i, 0] ** 2 + velocities[t, i, 1] ** 2)
            if not speed > 0 or (hx == 0 and hy == 0):
                continue
            x, y = positions[s, i, 0], positions[s, i, 1]
            ox, oy = (cx - x) / radius, (cy - y) / radius
            inward, outbound = hx * oy - hy * ox, min(max(-hx * ox - hy * oy, 0.0), 2.0) ** 2
            weight = 1 / math.sqrt(1 + 2 * outbound)  # turns at a wall are large, and say little
            rows[i, k, TURN] = weight * (hx * velocities[t, i, 1] - hy * velocities[t, i, 0]) / speed
            rows[i, k, STIMULUS] = weight * (hx * sy - hy * sx)
            rows[i, k, INWARD] = weight * inward
            rows[i, k, RIM] = weight * inward * min(ox * ox + oy * oy, 3.0)
            rows[i, k, OUTBOUND] = weight * math.copysign(outbound, inward)
            # A fish that keeps station swings back by itself, which can look like attraction.
            rows[i, k, HANDEDNESS], rows[i, k, ALONG_X], rows[i, k, ALONG_Y] = (
                weight,
                weight * hx,
                weight * hy,
            )
            for column, u in ((TURNING, just_before), (TURNED, before)):
                vx, vy = velocities[u, i, 0], velocities[u, i, 1]
                if u >= 0 and vx * vx + vy * vy > 0:
                    rows[i, k, column] = weight * (vx * hy - vy * hx) / math.sqrt(vx * vx + vy * vy)
            for j in range(fish):
                dx, dy, distance = bearing(x, y, positions[s, j, 0], positions[s, j, 1])
                if not distance > 0:
                    continue
                side = weight * (hx * dy - hy * dx)
                course = weight * (hx * heading[j, 1] - hy * heading[j, 0])
                rows[i, k, NEIGHBOURS + j], rows[i, k, NEIGHBOURS + fish + j] = side, course
                rows[i, k, ALL_BEARINGS] += side
                rows[i, k, ALL_HEADINGS] += course
                rows[i, k, CROWDING] += side * math.exp(-distance / personal)
    return rows
