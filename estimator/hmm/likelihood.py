"""The likelihood of the three models and its exact gradient, by the forward and backward recursions.

A gamma density with mean m and shape k = (m/σ)² has the logarithm

    c(k) + k·u − log x,   where u = log(x/m) − x/m + 1 and c(k) = k log k − k − log Γ(k).

In the social state m is the neighbour's speed, so u is known before the fit and only c(k) varies by row.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline
from scipy.special import digamma, gammaln

from ..kinematics import Floats
from .parameters import LEAVE, LOG_MEAN, OTHERS, SPLIT, SPREAD, chain, padded

kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nnan", "nsz"}
)

BATCH_ROWS = 1024  # whole segments are worked through about this many rows at a time, to stay in the cache
LOG_SHAPES = (-24.0, 14.0)  # beyond these, c is a straight line in log k
KNOTS_PER_UNIT = 32
TAYLOR = tuple(1 / math.factorial(n) for n in range(10, -1, -1))


def _tabulate_constant() -> Floats:
    """c as a spline in log k, good to 1e-9. A look-up is several times quicker than lgamma and digamma."""
    z = np.arange(LOG_SHAPES[0] * KNOTS_PER_UNIT, LOG_SHAPES[1] * KNOTS_PER_UNIT + 2) / KNOTS_PER_UNIT
    k = np.exp(z)
    return np.ascontiguousarray(CubicHermiteSpline(z, k * z - k - gammaln(k), k * (z - digamma(k))).c.T)


CONSTANT = _tabulate_constant()


class Rows(NamedTuple):
    """Observations, with all that can be worked out before the parameters are known."""

    speed: Floats
    log_speed: Floats
    neighbour: Floats
    log_neighbour: Floats
    first: NDArray[np.bool_]  # whether the row opens a segment
    batches: NDArray[np.int64]  # row numbers that cut between segments
    floor: float  # the smallest SD


def prepare(speed: Floats, neighbour: Floats, first: NDArray[np.bool_], floor: float) -> Rows:
    first = np.append(True, first[1:])
    starts = np.flatnonzero(first)
    batches = np.append(starts[np.diff(starts // BATCH_ROWS, prepend=-1) > 0], len(speed))
    return Rows(speed, np.log(speed), neighbour, np.log(neighbour), first, batches.astype(np.int64), floor)


def subset(rows: Rows, chosen: NDArray[np.bool_]) -> Rows:
    """The chosen rows, with a new segment after each one left out."""
    first = rows.first | ~np.roll(chosen, 1)
    return prepare(rows.speed[chosen], rows.neighbour[chosen], first[chosen], rows.floor)


@kernel
def _constant(log_shape: float) -> tuple[float, float]:
    """c(k) and its derivative in log k."""
    inside = min(max(log_shape, LOG_SHAPES[0]), LOG_SHAPES[1])
    knot = np.uint64(np.int64((inside - LOG_SHAPES[0]) * KNOTS_PER_UNIT))
    d = inside - LOG_SHAPES[0] - np.int64(knot) / KNOTS_PER_UNIT
    c3, c2, c1, c0 = CONSTANT[knot, 0], CONSTANT[knot, 1], CONSTANT[knot, 2], CONSTANT[knot, 3]
    slope = (3 * c3 * d + 2 * c2) * d + c1
    return ((c3 * d + c2) * d + c1) * d + c0 + slope * (log_shape - inside), slope


@kernel
def _exp(x: float) -> float:
    """exp of x ≤ 0, as (e^(x/128))^128. Unlike the C library's, it vectorises and never underflows."""
    x = max(x / 128, -1.0)
    y = 0.0
    for coefficient in TAYLOR:
        y = y * x + coefficient
    for _ in range(7):
        y *= y
    return y


@kernel
def emit(rows: Rows, lo: int, hi: int, theta: Floats, density: Floats, social_score: Floats) -> float:
    """Fill in each state's density over the row's largest, and return the summed logs of those largest.

    `social_score` gets the derivative of the social state's log density in log k.
    """
    x, log_x = rows.speed[lo:hi], rows.log_speed[lo:hi]
    e0, e1, e2 = density[0], density[1], density[2]
    for state in range(3):
        out = density[state]
        if len(theta) <= SPREAD[state]:
            out[: len(x)] = -1e300
            continue
        log_sd = math.log(rows.floor) + theta[SPREAD[state]] ** 2
        if state < 2:
            log_mean = theta[LOG_MEAN[state]]
            shape, per_mean = math.exp(2 * (log_mean - log_sd)), math.exp(-log_mean)
            constant = _constant(2 * (log_mean - log_sd))[0]
            for t in range(len(x)):
                out[t] = constant + shape * (log_x[t] - log_mean - x[t] * per_mean + 1)
        else:
            m, log_m, precision = rows.neighbour[lo:hi], rows.log_neighbour[lo:hi], math.exp(-2 * log_sd)
            for t in range(len(x)):
                constant, slope = _constant(2 * (log_m[t] - log_sd))
                misfit = precision * m[t] * (m[t] * (log_x[t] - log_m[t] + 1) - x[t])
                out[t], social_score[t] = constant + misfit, slope + misfit
    total = 0.0
    for t in range(len(x)):
        top = max(e0[t], e1[t], e2[t])
        e0[t], e1[t], e2[t] = _exp(e0[t] - top), _exp(e1[t] - top), _exp(e2[t] - top)
        total += top - log_x[t]
    return total


@kernel
def forward(first: NDArray[np.bool_], g: Floats, stationary: Floats, density: Floats, alpha: Floats) -> float:
    """Fill in the forward probabilities, and return the log-likelihood of the scaled densities.

    A division in each step would double the time, so a row is rescaled (its densities with it) only at the
    end of a segment or close to underflow.
    """
    (g00, g01, g02), (g10, g11, g12), (g20, g21, g22) = _entries(g)
    a0 = a1 = a2 = log_likelihood = 0.0
    product = 1.0
    for t in range(len(first)):
        if first[t]:
            a0, a1, a2 = stationary[0], stationary[1], stationary[2]
        else:
            a0, a1, a2 = (
                a0 * g00 + a1 * g10 + a2 * g20,
                a0 * g01 + a1 * g11 + a2 * g21,
                a0 * g02 + a1 * g12 + a2 * g22,
            )
        a0, a1, a2 = a0 * density[0, t], a1 * density[1, t], a2 * density[2, t]
        total = a0 + a1 + a2
        if total < 1e-60 or t + 1 == len(first) or first[t + 1]:
            scale = 1 / total
            a0, a1, a2 = a0 * scale, a1 * scale, a2 * scale
            for state in range(3):
                density[state, t] *= scale
            product *= total
            if product < 1e-150:
                log_likelihood += math.log(product)
                product = 1.0
        alpha[0, t], alpha[1, t], alpha[2, t] = a0, a1, a2
    return log_likelihood + math.log(product)


@kernel
def backward(first: NDArray[np.bool_], g: Floats, density: Floats, alpha: Floats, scores: Floats) -> None:
    """Turn `alpha` into posterior probabilities.

    `scores[:3]` gains the derivatives in the transitions, and `scores[3]` those in the start.
    """
    (g00, g01, g02), (g10, g11, g12), (g20, g21, g22) = _entries(g)
    b0 = b1 = b2 = 1.0
    for t in range(len(first) - 1, -1, -1):
        row = np.uint64(t)  # unsigned, so that numba needn't allow for a negative index
        alpha[0, row] *= b0
        alpha[1, row] *= b1
        alpha[2, row] *= b2
        b0, b1, b2 = b0 * density[0, row], b1 * density[1, row], b2 * density[2, row]
        if first[row]:
            scores[3, 0] += b0
            scores[3, 1] += b1
            scores[3, 2] += b2
            b0 = b1 = b2 = 1.0
        else:
            for i in range(3):
                before = alpha[i, np.uint64(t - 1)]
                scores[i, 0] += before * b0
                scores[i, 1] += before * b1
                scores[i, 2] += before * b2
            b0, b1, b2 = (
                g00 * b0 + g01 * b1 + g02 * b2,
                g10 * b0 + g11 * b1 + g12 * b2,
                g20 * b0 + g21 * b1 + g22 * b2,
            )


@kernel
def _entries(g: Floats) -> tuple[tuple[float, float, float], ...]:
    """The matrix as plain numbers, which stay in registers."""
    return (g[0, 0], g[0, 1], g[0, 2]), (g[1, 0], g[1, 1], g[1, 2]), (g[2, 0], g[2, 1], g[2, 2])


@kernel
def evaluate(rows: Rows, theta: Floats) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient, and each parameter's rough curvature were the states known."""
    full = padded(theta)
    g, stationary, trees = chain(full)
    longest = 0
    for batch in range(len(rows.batches) - 1):
        longest = max(longest, rows.batches[batch + 1] - rows.batches[batch])
    density, alpha, social_score = np.empty((3, longest)), np.empty((3, longest)), np.zeros(longest)
    scores = np.zeros((4, 3))
    sums = np.zeros(
        (3, 3)
    )  # by state, the posterior sums of 1, x and log x (for the social state, its score)
    log_likelihood = 0.0
    for batch in range(len(rows.batches) - 1):
        lo, hi = rows.batches[batch], rows.batches[batch + 1]
        first, x = rows.first[lo:hi], rows.speed[lo:hi]
        log_likelihood += emit(rows, lo, hi, theta, density, social_score)
        log_likelihood += forward(first, g, stationary, density, alpha)
        backward(first, g, density, alpha, scores)
        for state in range(3):
            posterior, y = alpha[state], rows.log_speed[lo:hi] if state < 2 else social_score
            count = sum_x = sum_y = 0.0
            for t in range(len(x)):
                count += posterior[t]
                sum_x += posterior[t] * x[t]
                sum_y += posterior[t] * y[t]
            sums[state, 0] += count
            sums[state, 1] += sum_x
            sums[state, 2] += sum_y
    gradient, curvature = np.zeros(len(full)), np.ones(len(full))
    _emission_gradient(full, rows.floor, sums, gradient, curvature)
    _chain_gradient(full, g, stationary, trees, scores, sums, gradient, curvature)
    return log_likelihood, gradient[: len(theta)], curvature[: len(theta)]


@kernel
def _emission_gradient(full: Floats, floor: float, sums: Floats, gradient: Floats, curvature: Floats) -> None:
    for state in range(3):
        count, sum_x, by_log_shape = sums[state, 0], sums[state, 1], sums[state, 2]
        spread = full[SPREAD[state]]
        if state < 2:
            log_mean = full[LOG_MEAN[state]]
            log_shape = 2 * (log_mean - math.log(floor) - spread**2)
            shape, excess = math.exp(log_shape), sum_x * math.exp(-log_mean) - count
            by_log_shape = count * _constant(log_shape)[1] + shape * (
                sums[state, 2] - count * log_mean - excess
            )
            gradient[LOG_MEAN[state]] = shape * excess + 2 * by_log_shape
            curvature[LOG_MEAN[state]] += count * (shape + 2)
        gradient[SPREAD[state]] = -4 * spread * by_log_shape
        curvature[SPREAD[state]] += count * (8 * spread**2 + 2)


@kernel
def _chain_gradient(
    full: Floats,
    g: Floats,
    stationary: Floats,
    trees: float,
    scores: Floats,
    sums: Floats,
    gradient: Floats,
    curvature: Floats,
) -> None:
    # Segments start from the stationary distribution, which itself moves with the matrix.
    segments = scores[3, 0] * stationary[0] + scores[3, 1] * stationary[1] + scores[3, 2] * stationary[2]
    for i in range(3):
        by_trees = (scores[3, i] - segments) / trees
        for j, k in (OTHERS[i], OTHERS[i][::-1]):
            scores[j, i] += by_trees * (g[k, i] + g[k, j])
            scores[j, k] += by_trees * g[k, i]
    for i in range(3):
        j, k = OTHERS[i]
        a, b = full[LEAVE[i]], full[SPLIT[i]]
        leave, split = math.sin(a) ** 2, math.sin(b) ** 2
        gradient[LEAVE[i]] = math.sin(2 * a) * (
            (1 - split) * scores[i, j] + split * scores[i, k] - scores[i, i]
        )
        gradient[SPLIT[i]] = math.sin(2 * b) * leave * (scores[i, k] - scores[i, j])
        # Where states are seldom left, how the segments start is what pins their rates down.
        by_starts = segments * stationary[i] * (1 - stationary[i]) * g[i, i] / (g[i, j] + g[i, k])
        curvature[LEAVE[i]] += 4 * (sums[i, 0] + by_starts)
        curvature[SPLIT[i]] += 4 * sums[i, 0] * leave
