"""From the poses that the model's cells vote for, to one detection for each fish.

Keypoints decide what is one fish, as the boxes of neighbours overlap. A dozen cells agree on a real fish,
while a cell between two fish votes alone, for a ghost halfway between them.
"""

import numba
import numpy as np

from tracker.detections import Detections
from tracker.tiles import TILE

LEAST_VOTE = 0.1
QUORUM = 6  # a fish's confidence is the mean of its best this many votes, with 0 for missing ones
LEAST_CONFIDENCE = 0.12
SAME_POSE = 0.11  # body lengths between keypoints, on average
SAME_BODY = 0.09  # body lengths between one pose's front and another's spine


def count_votes(cells: np.ndarray, corners: np.ndarray, scale: float, body_length: float) -> Detections:
    """`cells` is the model's output for tiles at `corners`, whose pixels span `scale` of the picture's."""
    poses, confidence = _merge(*_collect(cells, corners, scale), body_length)
    return Detections(np.stack([poses.real, poses.imag], axis=2), confidence)


@numba.njit(cache=True)
def _collect(cells: np.ndarray, corners: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Every confident cell's pose, as x + iy in the picture's pixels, and its confidence."""
    tiles, voters = np.nonzero(cells[:, 4] > LEAST_VOTE)
    poses, confidence = np.empty((len(tiles), 3), np.complex128), np.empty(len(tiles))
    for k in range(len(tiles)):
        tile, cell, room = tiles[k], voters[k], float(TILE)
        for point in range(3):
            x, y = cells[tile, 5 + 2 * point, cell], cells[tile, 6 + 2 * point, cell]
            poses[k, point] = complex(corners[tile, 0] + x * scale - 0.5, corners[tile, 1] + y * scale - 0.5)
            room = min(room, x, y, TILE - x, TILE - y)
        # A fish that the tile's edge cuts is partly guessed: a tile that shows it whole should win.
        confidence[k] = cells[tile, 4, cell] * min(max(0.7 + room / 13, 0.1), 1.0)
    return poses, confidence


@numba.njit(cache=True)
def _merge(poses: np.ndarray, confidence: np.ndarray, body_length: float) -> tuple[np.ndarray, np.ndarray]:
    leaders, votes = np.empty(len(poses), np.int64), np.zeros(len(poses), np.int64)
    sums, weights, support = np.zeros_like(poses), np.zeros(len(poses)), np.zeros(len(poses))
    count = 0
    for vote in np.argsort(-confidence):
        nearest, least = count, SAME_POSE * body_length
        for fish in range(count):
            a, b = poses[vote], poses[leaders[fish]]
            if abs((a[1] - b[1]).real) < 3 * least and abs((a[1] - b[1]).imag) < 3 * least:
                distance = 0.4 * abs(a[0] - b[0]) + 0.4 * abs(a[1] - b[1]) + 0.2 * abs(a[2] - b[2])
                if distance < least:
                    nearest, least = fish, distance
        if nearest == count:
            leaders[count] = vote
            count += 1
        weight = confidence[vote] ** 4
        for point in range(3):
            sums[nearest, point] += weight * poses[vote, point]
        weights[nearest] += weight
        votes[nearest] += 1
        support[nearest] += confidence[vote] / QUORUM * (votes[nearest] <= QUORUM)

    kept = 0
    merged, certainty = np.empty_like(poses), np.empty(len(poses))
    for fish in np.argsort(-support[:count]):
        merged[kept], certainty[kept] = sums[fish] / weights[fish], support[fish]
        if support[fish] >= LEAST_CONFIDENCE and not _explained(merged[kept], merged[:kept], body_length):
            kept += 1
    return merged[:kept], certainty[:kept]


@numba.njit(cache=True)
def _explained(pose: np.ndarray, surer: np.ndarray, body_length: float) -> bool:
    """Whether a pose lies along a surer fish: the same one, shifted along its body or turned end for end."""
    for other in surer:
        if abs(pose[1] - other[1]) < 0.5 * body_length:
            off = 0.0
            for point in (pose[0], pose[1], (2 * pose[1] + pose[2]) / 3):
                off = max(
                    off, min(_off_line(point, other[1], other[0]), _off_line(point, other[1], other[2]))
                )
            if off < SAME_BODY * body_length:
                return True
    return False


@numba.njit(cache=True)
def _off_line(point: complex, start: complex, end: complex) -> float:
    along = ((point - start) / (end - start + 1e-9)).real
    return abs(point - start - (end - start) * min(max(along, 0.0), 1.2))
