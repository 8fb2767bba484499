"""The numbers behind Bode and Seitz's figures 2 to 5."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..baselines import polarisation, rotation
from ..kinematics import Floats
from .likelihood import Rows
from .observations import Indices, Observations
from .result import SOCIAL, STATES, SpeedHMM
from .social import Models

BINS = 60
SPEED_RANGE = 0.999  # the quantile at which the speed axis ends; the last bin also takes all above


@dataclass(frozen=True, eq=False)
class Figures:
    """Counts on the paper's 60 bins. Two-way counts have the first quantity of their name on axis 0."""

    order_edges: Floats  # (61,) from 0 to 1
    speed_edges: Floats  # (61,)
    polarisation_rotation: Floats  # figure 2: moments at which every fish has a heading
    speeds: Floats  # figure 3a
    speeds_model_1: Floats  # figure 3a: the counts that model 1 expects
    speed_neighbour: Floats  # figure 3b
    excess_over_shuffle: Floats  # figure 3c as published: less the counts expected of random pairs
    excess_over_chance: Floats  # figure 3c against the test's null; NaN if it has none
    speeds_by_state: Floats  # figure 4: (3, 60), by Viterbi state
    social_fish: Indices  # figure 5a: [k] is the number of moments with k social fish
    # Figure 5b: [k] holds the speeds of social fish whose k nearest neighbours, but not the next, are social.
    speeds_by_social_neighbours: Floats


def measure_figures(models: Models, surrogates: Iterable[Rows]) -> Figures:
    observations, rows = models.observations, models.three.rows
    order_edges = np.linspace(0, 1, BINS + 1)
    edges = np.linspace(0, np.quantile(rows.speed, SPEED_RANGE), BINS + 1)
    speed_bin = _bin(rows.speed, edges)
    joint = _count(speed_bin, _bin(rows.neighbour, edges), BINS)
    chance = [_count(speed_bin, _bin(surrogate.neighbour, edges), BINS) for surrogate in surrogates]
    shuffled = np.outer(joint.sum(axis=1), joint.sum(axis=0)) / joint.sum()
    (mean,), (sd,) = models.one.means, models.one.sds
    below = stats.gamma.cdf([*edges[:-1], np.inf], (mean / sd) ** 2, scale=sd**2 / mean)

    order = np.vstack(
        [
            np.column_stack(
                [polarisation(stretch.velocities), rotation(stretch.positions, stretch.velocities)]
            )
            for stretch in observations.stretches
        ]
    )
    order_bins = _bin(order[~np.isnan(order).any(axis=1)], order_edges)
    is_social = models.three.states == SOCIAL
    social = observations.grid(is_social) == 1
    company = observations.rows(_social_neighbours(observations, social))
    return Figures(
        order_edges=order_edges,
        speed_edges=edges,
        polarisation_rotation=_count(order_bins[:, 0], order_bins[:, 1], BINS),
        speeds=joint.sum(axis=1),
        speeds_model_1=len(rows.speed) * np.diff(below),
        speed_neighbour=joint,
        excess_over_shuffle=joint - shuffled,
        excess_over_chance=joint - (np.mean(chance, axis=0) if chance else np.nan),
        speeds_by_state=speeds_by_state(models.three, edges),
        social_fish=np.bincount(social.sum(axis=1), minlength=social.shape[1] + 1),
        speeds_by_social_neighbours=_count(company[is_social], speed_bin[is_social], social.shape[1]),
    )


def speeds_by_state(fit: SpeedHMM, edges: Floats) -> Floats:
    return _count(fit.states.astype(np.int64) - 1, _bin(fit.rows.speed, edges), len(STATES))


def _social_neighbours(observations: Observations, social: np.ndarray) -> Indices:
    """(moments, fish) how many social fish are nearer to each one than the nearest that isn't social."""
    place = observations.positions @ [1, 1j]
    counts = np.empty(social.shape, np.int64)
    for fish in range(social.shape[1]):
        distance = np.abs(place - place[:, [fish]])
        distance[:, fish] = np.nan
        nearest_other = np.where(social | np.isnan(distance), np.inf, distance).min(axis=1, keepdims=True)
        counts[:, fish] = (distance < nearest_other).sum(axis=1)
    return counts


def _bin(values: Floats, edges: Floats) -> Indices:
    return np.minimum(values * (BINS / edges[-1]), BINS - 1).astype(np.int64)


def _count(row: Indices, column: Indices, rows: int) -> Floats:
    return np.bincount(row * BINS + column, minlength=rows * BINS).reshape(rows, BINS).astype(float)
