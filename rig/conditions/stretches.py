"""From speeds measured ten times a second to a few stretches, each at one speed or on one ramp."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

LONGEST_LAPSE_S = 0.75  # a turn that is lost for longer has stopped
SHORTEST = 6  # measurements in a stretch
SAME_SPEED = 0.04  # speeds closer than this share are one
LEAST_NOISE = 0.01
PENALTY = 40.0  # squared deviations that one more stretch must explain
REMEMBERED = 100  # candidate starts, which keeps the search linear in the length


class Stretch(NamedTuple):
    samples: slice
    start_s: float
    end_s: float
    speed: float  # the mean
    ramp: tuple[float, float] | None  # the first and last speed, if it changes


def find_stretches(times: np.ndarray, speeds: np.ndarray, reach_s: float) -> list[Stretch]:
    """`reach_s` is how far a turn is taken to go on beyond the first and last measurement of it."""
    breaks = np.flatnonzero((np.diff(times) > LONGEST_LAPSE_S) | (speeds[1:] * speeds[:-1] < 0)) + 1
    found: list[Stretch] = []
    for first, last in pairwise([0, *breaks.tolist(), len(times)]):
        if last - first < SHORTEST:
            continue
        for start, end in pairwise(first + _partition(times[first:last], speeds[first:last])):
            stretch = _describe(times, speeds, slice(start, end), reach_s)
            if stretch.ramp and end - start < 2 * SHORTEST and (start > first or end < last):
                continue  # only the blur of a step
            if found and _continues(found[-1], stretch):
                stretch = _describe(times, speeds, slice(found.pop().samples.start, end), reach_s)
            found.append(stretch)
    for k, (one, following) in enumerate(pairwise(found.copy())):
        if following.start_s - one.end_s < LONGEST_LAPSE_S:
            meeting = (one.end_s + following.start_s) / 2
            found[k], found[k + 1] = found[k]._replace(end_s=meeting), following._replace(start_s=meeting)
    return found


def _continues(one: Stretch, following: Stretch) -> bool:
    steady = not one.ramp and not following.ramp and abs(following.speed / one.speed - 1) < SAME_SPEED
    return steady and following.start_s - one.end_s < LONGEST_LAPSE_S


def _partition(times: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """The edges of the best division into straight lines, by dynamic programming."""
    smooth = median_filter(speeds, 5, mode="mirror")
    noise = max(LEAST_NOISE, float(np.percentile(np.abs(speeds / smooth - 1), 85)))
    weight, t = 1 / np.square(noise * smooth), times - times[0]  # the noise grows with the speed
    terms = weight * np.array([t**0, t, t * t, smooth, smooth * t, smooth * smooth])
    sums = np.column_stack([np.zeros(6), terms.cumsum(axis=1)])
    best, previous, starts = np.zeros(len(t) + 1), np.zeros(len(t) + 1, int), np.zeros(1, int)
    for end in range(SHORTEST, len(t) + 1):
        if end >= 2 * SHORTEST:
            starts = np.append(starts, end - SHORTEST)
        n, x, xx, y, xy, yy = sums[:, end, None] - sums[:, starts]
        explained = np.square(xy - x * y / n) / np.maximum(xx - x * x / n, 1e-9 * n)
        costs = best[starts] + yy - y * y / n - explained + PENALTY
        best[end], previous[end] = costs.min(), starts[costs.argmin()]
        if len(starts) > 2 * REMEMBERED:
            starts = starts[(costs <= np.partition(costs, REMEMBERED)[REMEMBERED]) | (end - starts < 30)]
    edges = [len(t)]
    while edges[-1]:
        edges.append(previous[edges[-1]])
    return np.array(edges[::-1])


def _describe(times: np.ndarray, speeds: np.ndarray, samples: slice, reach_s: float) -> Stretch:
    start_s, end_s = float(times[samples][0]), float(times[samples][-1])
    t, inner = times[samples][1:-1], speeds[samples][1:-1]  # the outer two may straddle a change
    # The mean, not the median: where the projector and the camera are out of step, errors cancel in a sum.
    sound = np.abs(inner / median_filter(inner, 5, mode="mirror") - 1) < 0.4
    t, inner = (t[sound], inner[sound]) if sound.sum() > 2 else (t, inner)
    line = np.polynomial.Polynomial.fit(t, inner, 1)
    first, last, mean = float(line(start_s)), float(line(end_s)), float(inner.mean())
    doubt = 4 * np.std(inner - line(t)) * np.sqrt(12 / (len(t) - 2))
    ramp = (first, last) if abs(last - first) > max(2 * SAME_SPEED * abs(mean), doubt) else None
    return Stretch(samples, start_s - reach_s, end_s + reach_s, mean, ramp)
