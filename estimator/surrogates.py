"""Chance levels: the same tracks with the timing between fish destroyed.

Each fish is moved in time by an amount of its own, wrapping around within its condition. It keeps its
speeds, turns and favourite places, but can no longer be responding to the others. Shift smoothed motion
rather than raw positions, so that no velocity is taken across the wrap.
"""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def draw_shifts(frames: int, fish: int, rng: np.random.Generator, apart: int = 0) -> NDArray[np.int64]:
    """(fish,) random circular shifts, any two at least `apart` frames from each other where there is room."""
    apart = min(apart, frames // (2 * fish))
    slack = np.sort(rng.integers(max(1, frames - fish * apart + 1), size=fish))
    return rng.permutation(slack + apart * np.arange(fish))


def shift_tracks(values: NDArray[Any], shifts: NDArray[np.int64]) -> NDArray[Any]:
    """`values` (frames, fish, ...) with each fish delayed by its shift, as `np.roll` would."""
    shifted = np.empty_like(values)
    for fish, shift in enumerate(shifts):
        shifted[:, fish] = np.roll(values[:, fish], shift, axis=0)
    return shifted


def runs(labels: ArrayLike) -> list[slice]:
    """The stretches of frames over which a per-frame label, such as the condition, stays the same."""
    labels = np.asarray(labels)
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [slice(start, stop) for start, stop in itertools.pairwise(edges) if stop > start]


def p_value(observed: float, chance: ArrayLike) -> float:
    """How often chance reaches `observed`, counting the observation itself; NaN if either is undefined."""
    chance = np.asarray(chance, np.float64)
    chance = chance[~np.isnan(chance)]
    if math.isnan(observed) or not chance.size:
        return math.nan
    return (1 + int((chance >= observed).sum())) / (1 + chance.size)
