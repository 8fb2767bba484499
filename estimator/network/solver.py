"""The penalised regression for one fish in one window.

    minimise  (1/2L) Σ‖v − Σ w p − d‖² + λ (Σ w + ‖d‖) + (ρ/2)(‖w‖² + ‖d‖²)   over w ≥ 0 and d

Given w, the best d has a closed form, which leaves a smooth convex problem in w alone. Its columns are
nearly collinear, so Newton's method on the non-zero weights solves it where coordinate descent would crawl.
With a noise-scaled penalty, λ and ρ follow the residual σ, and each step moves σ along with w. With the
elastic net they are fixed, and ‖d‖ in the λ term is |dx| + |dy|.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kinematics import Flags, Floats, kernel
from .settings import Penalty

NOISE_FLOOR = 0.001  # σ is at least this share of the window's RMS speed
_TOLERANCE = 1e-10  # on the optimality conditions, as a share of that speed
_BOLD_STEPS = 10  # nearly every window ends within these; later steps are slower, but sure to descend
_MAX_STEPS = 2000


class Problem(NamedTuple):
    """A window's means over n columns, with the velocity as column n, and room to work in."""

    gram: Floats  # (n + 1, n + 1) mean dot product of each two columns
    mean: Floats  # (2, n + 1) mean of each column
    allowed: Flags  # (n,) columns that may have a weight
    weights: Floats  # (n,) the starting point, then the answer
    free: NDArray[np.int64]
    hessian: Floats
    vectors: Floats

    @classmethod
    def empty(cls, n: int) -> "Problem":
        room = np.zeros(n, np.int64), np.zeros((n, n)), np.zeros((5, n))
        return cls(np.zeros((n + 1, n + 1)), np.zeros((2, n + 1)), np.ones(n, np.bool_), np.zeros(n), *room)


# Rows of `Problem.vectors`
_FIT, _STEP, _DRIFT, _BEFORE, _PIVOT = range(5)


@kernel
def solve(problem: Problem, penalty: Penalty, sigma: float) -> tuple[float, float, float]:
    """Solve in place, from the given weights and σ. Returns dx, dy and σ: NaN if it did not converge."""
    gram, mean, allowed, w, free, hessian, vectors = problem
    n = len(w)
    speed = math.sqrt(gram[n, n])
    floor, tolerance = NOISE_FLOOR * speed, _TOLERANCE * speed
    sigma = min(max(sigma, floor), speed)
    low, high, ceiling = 0.0, 2 * speed, math.inf

    for iteration in range(_MAX_STEPS):
        lam, rho, lam_rate, rho_rate = penalty.sparsity, penalty.ridge, 0.0, 0.0
        if penalty.noise_scaled:
            lam, rho = lam * sigma, rho * sigma * sigma / gram[n, n]
            lam_rate, rho_rate = penalty.sparsity, 2 * rho / sigma

        # _FIT holds each column's mean product with the residual, at first without d.
        rx, ry, squared, total, power = mean[0, n], mean[1, n], gram[n, n], 0.0, 0.0
        for j in range(n):
            vectors[_FIT, j] = gram[n, j]
        for j in range(n):
            weight = w[j]
            if weight > 0:
                rx, ry = rx - weight * mean[0, j], ry - weight * mean[1, j]
                total, power = total + weight, power + weight * weight
                for m in range(n):
                    vectors[_FIT, m] -= weight * gram[j, m]
        dx, dy, ux, uy, kxx, kxy, kyy = _autonomous(rx, ry, lam, rho, penalty.noise_scaled)
        squared += dx * (dx - 2 * rx) + dy * (dy - 2 * ry)
        size, violation = 0, 0.0
        for j in range(n):
            squared -= w[j] * (gram[n, j] + vectors[_FIT, j])
            vectors[_FIT, j] -= mean[0, j] * dx + mean[1, j] * dy
            gradient = lam + rho * w[j] - vectors[_FIT, j]
            if w[j] > 0 or (allowed[j] and gradient < -tolerance):
                free[size] = j
                size += 1
                violation = max(violation, abs(gradient))
        residual = math.sqrt(max(squared, floor * floor))
        optimal = violation <= tolerance
        if optimal and (not penalty.noise_scaled or abs(residual - sigma) <= tolerance):
            return dx, dy, residual

        bold = iteration < _BOLD_STEPS
        cost = squared / 2 + lam * (total + ux * dx + uy * dy) + rho / 2 * (power + dx * dx + dy * dy)
        if cost > ceiling:  # the last step overshot: go back half of it
            for j in range(n):
                w[j] = (w[j] + vectors[_BEFORE, j]) / 2
            continue
        if optimal and abs(residual - sigma) > 1e-6 * speed:  # the side of σ's fixed point is then sure
            low, high = (sigma, high) if residual > sigma else (low, sigma)
        move_sigma = penalty.noise_scaled and (bold or optimal)

        # How d moves with σ, and the part of the mean residual that d passes on to w.
        dx_rate = -(lam_rate * ux + rho_rate * dx) / (1 + rho)
        dy_rate = -(lam_rate * uy + rho_rate * dy) / (1 + rho)
        ex, ey = kxx * (rx - dx) + kxy * (ry - dy), kxy * (rx - dx) + kyy * (ry - dy)
        while True:
            for a in range(size):
                j = free[a]
                mx, my = kxx * mean[0, j] + kxy * mean[1, j], kxy * mean[0, j] + kyy * mean[1, j]
                for b in range(a + 1):
                    m = free[b]
                    hessian[a, b] = gram[j, m] - mx * mean[0, m] - my * mean[1, m]
                hessian[a, a] += rho
                vectors[_STEP, a] = vectors[_FIT, j] - lam - rho * w[j]
                vectors[_DRIFT, a] = -lam_rate - rho_rate * w[j] - mean[0, j] * dx_rate - mean[1, j] * dy_rate
            _solve_both(hessian, vectors, size)

            change = 0.0
            if move_sigma:
                reached, slope = residual, 0.0
                if squared > floor * floor:
                    slope = -((rx - dx) * dx_rate + (ry - dy) * dy_rate) / residual
                    for a in range(size):
                        j = free[a]
                        effect = (mean[0, j] * ex + mean[1, j] * ey - vectors[_FIT, j]) / residual
                        reached += effect * vectors[_STEP, a]
                        slope += effect * vectors[_DRIFT, a]
                wanted = min(max(sigma + (reached - sigma) / max(1 - slope, 0.1), floor), speed)
                change = (wanted if low < wanted < high else (max(low, floor) + high) / 2) - sigma

            # A weight at zero that the step would make negative stays out, and the step is found again.
            kept, reach = 0, 1.0
            for a in range(size):
                j, step = free[a], vectors[_STEP, a] + change * vectors[_DRIFT, a]
                if w[j] > 0 or step > 0:
                    free[kept], vectors[_STEP, kept] = j, step
                    kept += 1
                    if not bold and w[j] + reach * step < 0:
                        reach = -w[j] / step
            if kept == size:
                break
            size = kept

        for j in range(n):
            vectors[_BEFORE, j] = w[j]
        for a in range(size):
            weight = w[free[a]] + reach * vectors[_STEP, a]
            w[free[a]] = weight if weight > 1e-14 * speed else 0.0
        sigma += change
        ceiling = math.inf if bold or move_sigma else cost + 1e-13 * gram[n, n]

    w[:] = 0.0
    return math.nan, math.nan, math.nan


@kernel
def _autonomous(
    rx: float, ry: float, lam: float, rho: float, isotropic: bool
) -> tuple[float, float, float, float, float, float, float]:
    """The best d for a mean residual r, the slope of its norm, and ∂d/∂r (xx, xy, yy)."""
    gain = 1 / (1 + rho)
    if not isotropic:
        ux, uy = math.copysign(abs(rx) > lam, rx), math.copysign(abs(ry) > lam, ry)
        kxx, kyy = gain * abs(ux), gain * abs(uy)
        return kxx * (rx - lam * ux), kyy * (ry - lam * uy), ux, uy, kxx, 0.0, kyy
    length = math.sqrt(rx * rx + ry * ry)
    if length <= lam:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    ux, uy, lost = rx / length, ry / length, gain * lam / length
    kept = gain - lost
    return kept * rx, kept * ry, ux, uy, kept + lost * ux * ux, lost * ux * uy, kept + lost * uy * uy


@kernel
def _solve_both(hessian: Floats, vectors: Floats, size: int) -> None:
    """Solve for _STEP and _DRIFT in place, by LDLᵀ. At these sizes a call to LAPACK costs more than this."""
    for a in range(size):
        step, drift, pivot = vectors[_STEP, a], vectors[_DRIFT, a], hessian[a, a]
        for b in range(a):
            value = hessian[a, b]
            for c in range(b):
                value -= hessian[c, a] * hessian[b, c]
            factor = value * vectors[_PIVOT, b]
            hessian[b, a], hessian[a, b] = value, factor
            pivot -= factor * value
            step -= factor * vectors[_STEP, b]
            drift -= factor * vectors[_DRIFT, b]
        vectors[_STEP, a], vectors[_DRIFT, a], vectors[_PIVOT, a] = step, drift, 1 / pivot
    for a in range(size - 1, -1, -1):
        step, drift = vectors[_STEP, a] * vectors[_PIVOT, a], vectors[_DRIFT, a] * vectors[_PIVOT, a]
        for b in range(a + 1, size):
            step -= hessian[b, a] * vectors[_STEP, b]
            drift -= hessian[b, a] * vectors[_DRIFT, b]
        vectors[_STEP, a], vectors[_DRIFT, a] = step, drift
