"""The usual model-free measures of a school, frame by frame.

Positions and velocities are (frames, fish, 2), as `kinematics.measure_motion` gives them. What is undefined
is NaN: a group measure with a fish missing, or the heading of a fish that does not move. With y pointing
down, as in a picture, positive rotation is clockwise.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .kinematics import Floats, Motion, kernel, unit


def polarisation(velocities: Floats) -> Floats:
    """(frames,) length of the mean heading: 1 when all swim the same way."""
    return np.linalg.norm(_group_mean(unit(velocities)), axis=-1)


def rotation(positions: Floats, velocities: Floats) -> Floats:
    """(frames,) how much the group mills about its own centroid, either way round, from 0 to 1."""
    outward = unit(positions - _group_mean(positions)[:, None])
    return np.abs(_cross(outward, unit(velocities)).mean(axis=1))


@kernel
def nearest_neighbour(positions: Floats) -> tuple[NDArray[np.int64], Floats]:
    """(frames, fish) index of each fish's nearest neighbour, and the distance to it.

    They are -1 and NaN in a frame with any fish missing, since that one may be the nearest.
    """
    frames, fish, _ = positions.shape
    index, squared = np.full((frames, fish), -1), np.full((frames, fish), np.nan)
    for t in range(frames):
        total = 0.0
        for i in range(fish):
            total += positions[t, i, 0] + positions[t, i, 1]
        if not np.isfinite(total):
            continue
        for i in range(fish):
            for j in range(fish):
                dx, dy = positions[t, j, 0] - positions[t, i, 0], positions[t, j, 1] - positions[t, i, 1]
                if j != i and (index[t, i] < 0 or dx * dx + dy * dy < squared[t, i]):
                    index[t, i], squared[t, i] = j, dx * dx + dy * dy
    return index, np.sqrt(squared)


def neighbour_alignment(positions: Floats, velocities: Floats) -> Floats:
    """(frames, fish) cosine between each fish's heading and its nearest neighbour's."""
    index, _ = nearest_neighbour(positions)
    headings = unit(velocities)
    theirs = np.take_along_axis(headings, index[..., None], axis=1)
    return np.where(index < 0, np.nan, (headings * theirs).sum(axis=-1))


def stimulus_alignment(velocities: Floats, stimulus: Floats) -> Floats:
    """(frames, fish) cosine between each fish's heading and the stimulus: -1 is straight against it."""
    return (unit(velocities) * unit(stimulus)).sum(axis=-1)


def angular_speed(positions: Floats, velocities: Floats, centre: ArrayLike) -> Floats:
    """(frames, fish) signed speed about `centre`, in degrees a second."""
    offset = positions - np.asarray(centre, np.float64)
    squared = (offset**2).sum(axis=-1)
    return np.degrees(_cross(offset, velocities) / np.where(squared > 0, squared, np.nan))


def clockwise_tangent(positions: Floats, centre: ArrayLike) -> Floats:
    """The direction of a pattern that turns clockwise about `centre` at each position; zero at its centre."""
    offset = positions - np.asarray(centre, np.float64)
    tangent = unit(np.stack([-offset[..., 1], offset[..., 0]], axis=-1))
    return np.where((offset == 0).all(axis=-1, keepdims=True), 0.0, tangent)


def measure_baselines(
    motion: Motion, stimulus: Floats | None = None, centre: ArrayLike | None = None
) -> dict[str, Floats]:
    """Every measure by name: (frames,) for the group's, and (frames, fish) for each fish's."""
    positions, velocities = motion.positions, motion.velocities
    unknown = np.full(positions.shape[:2], np.nan)
    return {
        "polarisation": polarisation(velocities),
        "rotation": rotation(positions, velocities),
        "speed": motion.speeds,
        "neighbour_distance": nearest_neighbour(positions)[1],
        "neighbour_alignment": neighbour_alignment(positions, velocities),
        "stimulus_alignment": unknown if stimulus is None else stimulus_alignment(velocities, stimulus),
        "angular_speed_deg_s": unknown if centre is None else angular_speed(positions, velocities, centre),
    }


def _group_mean(vectors: Floats) -> Floats:
    return vectors.mean(axis=1) if vectors.shape[1] > 1 else np.full((len(vectors), 2), np.nan)


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
