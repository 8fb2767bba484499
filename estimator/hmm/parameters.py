"""The unconstrained vector that the optimiser moves, and the model that it stands for.

    model 1   log μ1, s1
    model 2   ...,        log μ2, s2, a1, a2
    model 3   ...,                            s3, b1, b2, a3, b3

An SD is floor · exp(s²). State i stays with probability cos² a_i, and b_i splits the rest between the other
two states, the lower-numbered one getting cos² b_i. Every bound is thus reached at a finite value, where a
logit would creep toward infinity for dozens of steps.
"""

import math

import numba
import numpy as np

from ..kinematics import Floats

SIZES = {1: 2, 2: 6, 3: 11}
LOG_MEAN = (0, 2)
SPREAD = (1, 3, 6)
LEAVE = (4, 5, 9)
SPLIT = (7, 8, 10)
OTHERS = ((1, 2), (0, 2), (0, 1))
# Keeps the chain irreducible, so that it always has one stationary distribution.
LEAK = 1e-14

# An option left unset is inherited from whichever caller compiles first, and the last digits with it.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=False)


@kernel
def padded(theta: Floats) -> Floats:
    """Any model as a model 3 whose missing states are never entered."""
    full = np.zeros(11)
    full[LEAVE[1]] = full[LEAVE[2]] = math.pi / 2
    for i in range(len(theta)):
        full[i] = theta[i]
    return full


@kernel
def chain(full: Floats) -> tuple[Floats, Floats, float]:
    """The transition matrix, its stationary distribution, and the sum that normalised the latter."""
    g = np.empty((3, 3))
    for i in range(3):
        j, k = OTHERS[i]
        leave, split = math.sin(full[LEAVE[i]]) ** 2, math.sin(full[SPLIT[i]]) ** 2
        g[i, i], g[i, j], g[i, k] = 1 - leave + LEAK, leave * (1 - split) + LEAK, leave * split + LEAK
    # The Markov chain tree theorem: no subtraction, so it stays exact when a transition is all but zero.
    stationary = np.empty(3)
    for i in range(3):
        j, k = OTHERS[i]
        stationary[i] = g[j, i] * g[k, i] + g[j, k] * g[k, i] + g[k, j] * g[j, i]
    total = stationary[0] + stationary[1] + stationary[2]
    for i in range(3):
        stationary[i] /= total
    return g, stationary, total


def unpack(theta: Floats, floor: float) -> tuple[Floats, Floats, Floats]:
    """Means, SDs and the transition matrix. The social state has no mean of its own."""
    states = list(SIZES.values()).index(len(theta)) + 1
    transitions = chain(padded(theta))[0][:states, :states]
    return (
        np.exp(theta[list(LOG_MEAN[:states])]),
        floor * np.exp(theta[list(SPREAD[:states])] ** 2),
        transitions / transitions.sum(axis=1, keepdims=True),
    )


def pack(means: Floats, sds: Floats, transitions: Floats, floor: float, inset: float = 0.0) -> Floats:
    """The inverse of `unpack`. A bound has no gradient to leave it by, so a start keeps `inset` from it."""
    states = len(sds)
    full, g = np.zeros(11), np.eye(3)
    g[:states, :states] = transitions
    full[list(LOG_MEAN[:states])] = np.log(means)
    full[list(SPREAD[:states])] = np.sqrt(np.maximum(np.log(np.maximum(sds, floor) / floor), inset))
    for i, (j, k) in enumerate(OTHERS):
        angles = (
            math.atan2((g[i, j] + g[i, k]) ** 0.5, g[i, i] ** 0.5),
            math.atan2(g[i, k] ** 0.5, g[i, j] ** 0.5),
        )
        full[[LEAVE[i], SPLIT[i]]] = np.clip(angles, inset, math.pi / 2 - inset)
    return full[: SIZES[states]]
