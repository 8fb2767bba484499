"""The paper's model, fitted in a sliding window.

    v_i(t + τ) ≈ Σ_j w_ij p̂_ij(t) + w_i^stim ŝ_i(t) + d_i

Each fish has one column for every neighbour, the stimulus in the column that would be its own, and its
velocity as a last column. The window's sums gain the newest frame and lose the oldest, and each fit starts
from the one before.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kinematics import Floats, frame_before, kernel
from .scene import Scene, bearing
from .settings import NetworkSettings, Penalty, Timing
from .solver import Problem, solve

_REBUILD_WINDOWS = 50  # sliding sums gather rounding errors, so they start afresh this often
_STILL = 0.9  # distance covered over jitter: 0.58 for pure tracking noise, and far more for swimming
_ROWS, _SECONDS, _TRAVEL, _JITTER, _STIMULATED, _PEAK, _SIGMA = range(7)  # columns of `_Window.tally`
_LENGTH, _AGE = range(2)  # of `_Window.frames`


class Weights(NamedTuple):
    """The model's answer for some frames. Weights are speeds, in the positions' unit per second."""

    weights: Floats  # (frames, fish, fish)
    stimulus_weights: Floats  # (frames, fish)
    autonomous: Floats  # (frames, fish, 2) the vector d
    coverage: Floats  # (frames, fish) share of the window in which the fish was measured


class _Window(NamedTuple):
    gram: Floats  # (fish, fish + 1, fish + 1)
    sums: Floats  # (fish, 2, fish + 1)
    missing: NDArray[np.int64]  # (fish, fish) rows of i in which j has no position
    tally: Floats  # (fish, 7)
    frames: NDArray[np.int64]  # frames in the window, and since the sums were rebuilt
    previous: Floats  # (fish, fish) the last weights
    row: Floats  # (2, fish + 1) room for one frame's columns


class VelocityModel:
    """Fits a scene, all at once or a frame at a time."""

    def __init__(
        self, fish: int, timing: Timing, settings: NetworkSettings, units_per_cm: float | None
    ) -> None:
        self._rules = timing, Penalty.of(settings, units_per_cm), float(settings.min_coverage)
        self._filling_s = (timing.span + timing.lag + timing.window - 1.5) / timing.fps
        self._full_at = math.nan
        self._problem = Problem.empty(fish)
        self._window = _Window(
            np.zeros((fish, fish + 1, fish + 1)),
            np.zeros((fish, 2, fish + 1)),
            np.zeros((fish, fish), np.int64),
            np.zeros((fish, 7)),
            np.zeros(2, np.int64),
            np.zeros((fish, fish)),
            np.zeros((2, fish + 1)),
        )

    def advance(self, scene: Scene, start: int, every: int = 1) -> Weights:
        """Take in the frames from `start` on, and fit the window that ends at every `every`-th of them."""
        frames, fish = scene.jitter.shape
        if start == 0 and frames:
            self._full_at = scene.times[0] + self._filling_s
        shape = (len(range(start, frames, every)), fish)
        out = Weights(np.empty((*shape, fish)), np.empty(shape), np.empty((*shape, 2)), np.empty(shape))
        _advance(scene, start, every, self._full_at, *self._rules, self._window, self._problem, out)
        return out


@kernel
def _advance(
    scene: Scene,
    start: int,
    every: int,
    full_at: float,
    timing: Timing,
    penalty: Penalty,
    min_coverage: float,
    window: _Window,
    problem: Problem,
    out: Weights,
) -> None:
    times = scene.times
    gram, sums, missing, tally, frames, previous, _ = window
    weights, stimulus_weights, autonomous, coverage = out
    mean_gram, mean, allowed, w = problem[:4]
    fish = len(tally)
    for t in range(start, len(times)):
        _count(scene, t, 1, timing, window)
        oldest = t - frames[_LENGTH]
        while times[t] - times[oldest] > (timing.window - 0.5) / timing.fps:
            _count(scene, oldest, -1, timing, window)
            oldest += 1
        frames[_LENGTH] = t + 1 - oldest
        frames[_AGE] += 1

        # When a fish stops, the rounding errors of its fast past would outweigh what is left.
        stale = frames[_AGE] > _REBUILD_WINDOWS * timing.window
        for i in range(fish):
            tally[i, _PEAK] = max(tally[i, _PEAK], gram[i, fish, fish])
            stale |= gram[i, fish, fish] < 1e-3 * tally[i, _PEAK]
        if stale:
            gram[:], sums[:], missing[:], tally[:, :_SIGMA], frames[_AGE] = 0.0, 0.0, 0, 0.0, 0
            for s in range(oldest, t + 1):
                _count(scene, s, 1, timing, window)

        if (t - start) % every:
            continue
        k = (t - start) // every
        stimulated = False
        for i in range(fish):
            coverage[k, i] = min(max(tally[i, _SECONDS] * timing.fps / timing.window, 0.0), 1.0)
            stimulated |= tally[i, _STIMULATED] > 0
        for i in range(fish):
            dx = dy = math.nan
            if times[t] > full_at and coverage[k, i] > min_coverage - 1e-6:
                share = 1 / tally[i, _ROWS]
                for j in range(fish + 1):
                    mean[0, j], mean[1, j] = sums[i, 0, j] * share, sums[i, 1, j] * share
                    for m in range(fish + 1):
                        mean_gram[j, m] = gram[i, j, m] * share
                # Tracking noise on a resting fish neither outruns its jitter nor gets it anywhere.
                jitter = tally[i, _JITTER] * share
                progress = math.sqrt(sums[i, 0, fish] ** 2 + sums[i, 1, fish] ** 2) / timing.fps
                swimming = tally[i, _TRAVEL] * share > _STILL * jitter or progress > 2 * jitter
                moving = swimming and mean_gram[fish, fish] > 0
                for j in range(fish):
                    seen = missing[i, j] == 0 and coverage[k, j] > min_coverage - 1e-6
                    allowed[j] = tally[i, _STIMULATED] > 0 if j == i else seen
                    w[j] = previous[i, j] if allowed[j] and moving else 0.0
                dx = dy = 0.0
                if moving:
                    dx, dy, sigma = solve(problem, penalty, tally[i, _SIGMA])
                    tally[i, _SIGMA] = sigma if sigma > 0 else 0.0
                for j in range(fish):
                    previous[i, j] = w[j]
            fitted = not math.isnan(dx)
            for j in range(fish):
                weights[k, i, j] = w[j] if fitted and allowed[j] else math.nan
            weights[k, i, i] = math.sqrt(dx * dx + dy * dy)
            stimulus_weights[k, i] = w[i] if fitted and stimulated else math.nan
            autonomous[k, i, 0], autonomous[k, i, 1] = dx, dy


@kernel
def _count(scene: Scene, t: int, sign: int, timing: Timing, window: _Window) -> None:
    """Add frame t's rows to the window's sums, or with a sign of -1 take them out."""
    times, positions, velocities, stimulus, jitter = scene
    gram, sums, missing, tally, _, _, row = window
    fish = len(tally)
    cause = frame_before(times, t, timing.lag / timing.fps, timing.fps)
    if cause < 0 or t == 0:
        return
    # A row stands for the frames dropped just before it, as far as the smoothing spans them.
    seconds = min(times[t] - times[t - 1], max(timing.span / 2, 1.5) / timing.fps)
    for i in range(fish):
        x, y = positions[cause, i, 0], positions[cause, i, 1]
        vx, vy = velocities[t, i, 0], velocities[t, i, 1]
        if math.isnan(x + vx):
            continue
        for j in range(fish):
            row[0, j], row[1, j], distance = bearing(x, y, positions[cause, j, 0], positions[cause, j, 1])
            missing[i, j] += sign * math.isnan(distance)
        row[0, i], row[1, i] = stimulus[cause, i, 0], stimulus[cause, i, 1]
        row[0, fish], row[1, fish] = vx, vy
        for j in range(fish + 1):
            px, py = sign * row[0, j], sign * row[1, j]
            sums[i, 0, j] += px
            sums[i, 1, j] += py
            for m in range(fish + 1):
                gram[i, j, m] += px * row[0, m] + py * row[1, m]
        tally[i, _ROWS] += sign
        tally[i, _SECONDS] += sign * seconds
        tally[i, _TRAVEL] += sign * math.sqrt(vx * vx + vy * vy) * timing.span / timing.fps
        tally[i, _JITTER] += sign * jitter[t, i]
        tally[i, _STIMULATED] += sign * (row[0, i] != 0 or row[1, i] != 0)
