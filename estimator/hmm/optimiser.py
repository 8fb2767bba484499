"""BFGS, compiled with the likelihood.

A test refits a small data set hundreds of times. SciPy's optimisers would spend longer on each step than the
likelihood does, and would hold the GIL, so that threads couldn't share the refits.
"""

import numba
import numpy as np

from ..kinematics import Floats
from .likelihood import Rows, evaluate

TOLERANCE = 2e-6  # twice the gain in log-likelihood that a further step may still promise
CREASE_TOLERANCE = 2e-3  # creases lie where a state is neither entered nor left
MAX_STEPS = 500
MAX_MOVE = 0.5  # in any one parameter; longer steps leap over narrow optima

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")


@kernel
def maximise(rows: Rows, start: Floats) -> tuple[Floats, float, bool]:
    """Climb to a maximum. Returns its place, its log-likelihood, and whether the gradient vanished there."""
    size = len(start)
    theta, direction = start, np.empty(size)
    value, gradient, curvature = evaluate(rows, theta)
    inverse = np.empty((size, size))
    fresh = True
    for _ in range(MAX_STEPS):
        steepness = 0.0
        for i in range(size):
            steepness += gradient[i] ** 2 / curvature[i]
            if fresh:
                inverse[i] = 0.0
                inverse[i, i] = 1 / curvature[i]
        for i in range(size):
            direction[i] = _dot(inverse[i], gradient)
        if max(steepness, _dot(direction, gradient)) < TOLERANCE:
            return theta, value, True
        moved, new_value, new_gradient, new_curvature = _search(rows, theta, value, gradient, direction)
        if not new_value > value:
            if (
                fresh
            ):  # not even straight uphill gains anything: a maximum on a crease, if the slope is slight
                return theta, value, steepness < CREASE_TOLERANCE
            fresh = True
            continue
        _update(inverse, moved - theta, gradient - new_gradient)
        theta, value, gradient, curvature, fresh = moved, new_value, new_gradient, new_curvature, False
    return theta, value, False


@kernel
def _search(
    rows: Rows, theta: Floats, value: float, gradient: Floats, direction: Floats
) -> tuple[Floats, float, Floats, Floats]:
    """A point along `direction` that meets the weak Wolfe conditions, or failing that the best one tried."""
    slope, longest = _dot(gradient, direction), np.inf
    for move in direction:
        longest = min(longest, MAX_MOVE / abs(move))
    best = theta, value, gradient, gradient
    step, short, long = min(1.0, longest), 0.0, np.inf
    for _ in range(20):
        moved = theta + step * direction
        new_value, new_gradient, curvature = evaluate(rows, moved)
        if new_value > max(value + 1e-4 * step * slope, best[1]):
            best, short = (moved, new_value, new_gradient, curvature), step
            if _dot(new_gradient, direction) < 0.9 * slope or step == longest:
                break
        else:
            long = step
        step = min(4 * step, longest) if long == np.inf else short + 0.3 * (long - short)
    return best


@kernel
def _update(inverse: Floats, move: Floats, change: Floats) -> None:
    """The BFGS update of the inverse Hessian, skipped where the surface curved the wrong way."""
    bend = _dot(move, change)
    if bend <= 0:
        return
    foreseen = np.empty(len(move))
    for i in range(len(move)):
        foreseen[i] = _dot(inverse[i], change)
    weight = 1 + _dot(change, foreseen) / bend
    for i in range(len(move)):
        for j in range(len(move)):
            inverse[i, j] += (
                weight * move[i] * move[j] - foreseen[i] * move[j] - move[i] * foreseen[j]
            ) / bend


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
