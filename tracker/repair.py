"""The second pass, which knows the future: it undoes swaps from their very start, and bridges short gaps."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

LONGEST_GAP_S = 0.4
FASTEST = 20.0  # body lengths a second; a fish that seems faster across a gap was another fish or a false one


class Correction(Protocol):
    fish: int
    other: int
    frame: int
    last_frame: int


def true_order(frames: np.ndarray, fish: int, corrections: Iterable[Correction]) -> np.ndarray:
    """(frames, fish): which live identity each fish had. `corrections` are in the order they were made."""
    order = np.tile(np.arange(fish), (len(frames), 1))
    for correction in corrections:
        rows = slice(*np.searchsorted(frames, [correction.frame, correction.last_frame]))
        pair = [correction.fish, correction.other]
        order[rows, pair] = order[rows, pair[::-1]]
    return order


def bridge_gaps(times: np.ndarray, positions: np.ndarray, body_length: float) -> np.ndarray:
    """Positions (frames, fish, 2) with short gaps filled along straight lines."""
    bridged = positions.copy()
    for path in bridged.transpose(1, 0, 2):
        seen = np.flatnonzero(~np.isnan(path[:, 0]))
        for before, after in zip(seen[:-1][np.diff(seen) > 1], seen[1:][np.diff(seen) > 1], strict=True):
            gap_s, way = times[after] - times[before], path[after] - path[before]
            if (
                times[after - 1] - times[before] <= LONGEST_GAP_S
                and np.hypot(*way) < FASTEST * body_length * gap_s
            ):
                path[before + 1 : after] = (
                    path[before] + np.outer(times[before + 1 : after] - times[before], way) / gap_s
                )
    return bridged
