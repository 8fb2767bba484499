"""Which detection continues which track."""

import numba
import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker.detections import Detections

CONFIDENCE_WEIGHT = 5.0
UNSEEN_COST = 11.0  # a track would rather go unseen than take a detection that costs more


def assign(cost: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest pairing of rows with columns, where leaving a row unpaired costs `limit`."""
    rows, columns = linear_sum_assignment(np.minimum(cost, limit))
    paired = cost[rows, columns] < limit
    return rows[paired], columns[paired]


def costs(
    predicted: np.ndarray, speed: np.ndarray, unseen_s: np.ndarray, found: Detections, body_length: float
) -> np.ndarray:
    """(tracks, detections), for tracks given by their predicted poses."""
    poses = predicted / body_length, found.keypoints / body_length
    return _surprise(*poses, speed / body_length, unseen_s) - CONFIDENCE_WEIGHT * np.log(found.confidence)


@numba.njit(cache=True)
def swap_risks(cost: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each two tracks, the chance that they should have had each other's detections (-1 for none)."""
    paid = np.full((len(cost), len(cost)), UNSEEN_COST)  # [i, j]: by i, for the detection that j took
    for track, detection in enumerate(chosen):
        if detection >= 0:
            paid[:, track] = np.minimum(cost[:, detection], 3 * UNSEEN_COST)
    risks = np.zeros_like(paid)
    for i in range(len(cost)):
        for j in range(i):
            if max(chosen[i], chosen[j]) >= 0:
                risks[i, j] = risks[j, i] = 1 / (
                    1 + np.exp(paid[i, j] + paid[j, i] - paid[i, i] - paid[j, j])
                )
    return risks


@numba.njit(cache=True)
def _surprise(
    predicted: np.ndarray, found: np.ndarray, speed: np.ndarray, unseen_s: np.ndarray
) -> np.ndarray:
    """The negative log-likelihood of each pose found, for each track, in body lengths and seconds.

    A fish can dart ahead but hardly slides sideways, which is what keeps a parallel pack in order. All the
    errors have heavy tails, for startles.
    """
    cost = np.full((len(predicted), len(found)), np.inf)
    headings = np.arctan2(found[:, 0, 1] - found[:, 1, 1], found[:, 0, 0] - found[:, 1, 0])
    for track, pose in enumerate(predicted):
        heading = np.arctan2(pose[0, 1] - pose[1, 1], pose[0, 0] - pose[1, 0])
        elapsed = min(unseen_s[track], 0.3)
        sd_along = 0.04 + elapsed * (1.5 + 0.3 * speed[track])
        sd_aside = 0.04 + elapsed * (0.8 + 0.15 * speed[track])
        sd_turn = 0.1 + elapsed * 4
        vagueness = np.log(sd_along * sd_aside / 0.06**2)
        for other in range(len(found)):
            dx, dy = found[other, 1, 0] - pose[1, 0], found[other, 1, 1] - pose[1, 1]
            if dx * dx + dy * dy > 9:
                continue
            turn = (headings[other] - heading + np.pi) % (2 * np.pi) - np.pi
            course = heading + turn / 2
            along = dx * np.cos(course) + dy * np.sin(course)
            aside = dy * np.cos(course) - dx * np.sin(course)
            moved = (along / (sd_along * (1.5 if along > 0 else 1.0))) ** 2 + (aside / sd_aside) ** 2
            turned = min(1.5 * np.log1p((turn / sd_turn) ** 2 / 2), 5.0)  # the cap forgives head for tail
            cost[track, other] = vagueness + 2.5 * np.log1p(moved / 3) + turned
    return cost
