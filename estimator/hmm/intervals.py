"""Confidence intervals for a fit's parameters, from the curvature of its likelihood."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.special import expit, logit

from ..kinematics import Floats
from .likelihood import Rows, evaluate, subset
from .parameters import unpack

LEVEL = 0.95
MIN_GROUPS = 3
AT_BOUND = 1e-4  # a probability this near 0 or 1, or an SD this near its floor, gets no interval


def flatten(theta: Floats, floor: float) -> Floats:
    """Means, then SDs, then the transition matrix row by row."""
    return np.concatenate([part.ravel() for part in unpack(theta, floor)])


def intervals(rows: Rows, theta: Floats, groups: NDArray | None) -> tuple[Floats, Floats]:
    """Lower and upper Wald limits, on log and logit scales, for the values of `flatten`.

    Groups of fish differ more than the model allows. Given each row's group, a parameter gets the wider of
    its model-based interval and its cluster-robust one.
    """
    values = flatten(theta, rows.floor)
    means, sds, _ = unpack(theta, rows.floor)
    index = np.arange(len(values))
    is_chance = index >= len(means) + len(sds)
    at_floor = (index >= len(means)) & (values < rows.floor * (1 + AT_BOUND))
    at_bound = np.where(is_chance, np.minimum(values, 1 - values) < AT_BOUND, at_floor)

    def scaled(theta: Floats) -> Floats:
        values = flatten(theta, rows.floor)
        return np.where(is_chance, logit(np.clip(values, 1e-12, 1 - 1e-12)), np.log(values))

    information = -_jacobian(lambda theta: evaluate(rows, theta)[1], theta)
    curvatures, axes = np.linalg.eigh((information + information.T) / 2)
    # Along a flat axis the data say nothing, and the interval of whatever moves with it should be vast.
    covariance = axes / np.maximum(curvatures, 1e-6) @ axes.T
    slopes = _jacobian(scaled, theta)
    half = stats.norm.ppf((1 + LEVEL) / 2) * np.sqrt(np.sum(slopes @ covariance * slopes, axis=1))
    if groups is not None and (count := len(np.unique(groups))) >= MIN_GROUPS:
        pulls = np.array([evaluate(subset(rows, groups == group), theta)[1] for group in np.unique(groups)])
        errors = np.linalg.norm(slopes @ covariance @ pulls.T, axis=1) * np.sqrt(count / (count - 1))
        half = np.maximum(half, stats.t.ppf((1 + LEVEL) / 2, count - 1) * errors)
    limits = scaled(theta) + np.outer([-1, 1], np.where(at_bound, np.nan, half))
    with np.errstate(over="ignore"):
        low, high = np.where(is_chance, expit(limits), np.exp(limits))
    return low, high


def _jacobian(function: Callable[[Floats], Floats], theta: Floats, step: float = 1e-5) -> Floats:
    nudges = step * np.eye(len(theta))
    return np.column_stack([function(theta + nudge) - function(theta - nudge) for nudge in nudges]) / (
        2 * step
    )
