"""What a fitted model says about each row: its state, and how surprising its speed was."""

import math

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import gammainc, ndtri

from ..kinematics import Floats
from .likelihood import Rows, backward, emit, forward
from .parameters import chain, padded, unpack


def viterbi(rows: Rows, theta: Floats) -> NDArray[np.int8]:
    """The likeliest sequence of states, numbered from 1."""
    g, stationary, _ = chain(padded(theta))
    return _best_path(rows.first, np.log(g), np.log(stationary), np.log(_densities(rows, theta))) + 1


def posterior(rows: Rows, theta: Floats) -> Floats:
    """Each state's probability given the whole segment, (rows, 3)."""
    g, _, density, alpha = _filter(rows, theta)
    backward(rows.first, g, density, alpha, np.zeros((4, 3)))
    return (alpha / alpha.sum(axis=0)).T


def pseudo_residuals(rows: Rows, theta: Floats) -> Floats:
    """Each speed's normal score under its forecast from the rows before; N(0, 1) if the model is right."""
    g, stationary, _, alpha = _filter(rows, theta)
    forecast = np.roll((alpha / alpha.sum(axis=0)).T @ g, 1, axis=0)
    forecast[rows.first] = stationary
    means, sds, _ = unpack(theta, rows.floor)
    below = sum(
        share * gammainc((mean / sd) ** 2, rows.speed * mean / sd**2)
        for share, mean, sd in zip(forecast.T, [*means, rows.neighbour], sds, strict=False)
    )
    return ndtri(np.clip(below, 1e-15, 1 - 1e-15))


def _densities(rows: Rows, theta: Floats) -> Floats:
    count = len(rows.speed)
    density = np.empty((3, count))
    emit(rows, 0, count, theta, density, np.empty(count))
    return density


def _filter(rows: Rows, theta: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    g, stationary, _ = chain(padded(theta))
    density = _densities(rows, theta)
    alpha = np.empty_like(density)
    forward(rows.first, g, stationary, density, alpha)
    return g, stationary, density, alpha


@numba.njit(cache=True, nogil=True)
def _best_path(
    first: NDArray[np.bool_], log_g: Floats, log_start: Floats, scores: Floats
) -> NDArray[np.int8]:
    count = len(first)
    for t in range(count):
        for j in range(3):
            scores[j, t] += log_start[j] if first[t] else _best_way(scores, t - 1, log_g[:, j])[1]
    path = np.empty(count, np.int8)
    nowhere = np.zeros(3)
    for t in range(count - 1, -1, -1):
        last = t + 1 == count or first[t + 1]
        path[t] = _best_way(scores, t, nowhere)[0] if last else _best_way(scores, t, log_g[:, path[t + 1]])[0]
    return path


@numba.njit(cache=True, nogil=True)
def _best_way(scores: Floats, t: int, onward: Floats) -> tuple[int, float]:
    """The best state to be in at row t, given each one's log probability of going `onward`, and its score."""
    best, top = 0, -math.inf
    for i in range(3):
        if scores[i, t] + onward[i] > top:
            best, top = i, scores[i, t] + onward[i]
    return best, top
