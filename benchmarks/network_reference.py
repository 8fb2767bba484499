"""The network's regression written out plainly, in numpy and scikit-learn, to check and time the solver."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet

from estimator.kinematics import unit
from estimator.network import fit_network
from estimator.network.scene import observe
from estimator.network.settings import Timing
from estimator.network.solver import NOISE_FLOOR

_AXES = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]])


class Windows(NamedTuple):
    """One fish's fitted windows. Frames that could not be used are rows of zeros."""

    columns: np.ndarray  # (windows, frames, 2, fish); the stimulus is in the fish's own column
    velocity: np.ndarray  # (windows, frames, 2)
    used: np.ndarray  # (windows, frames)
    w: np.ndarray  # (windows, fish) the answer; NaN for a column that was left out
    d: np.ndarray  # (windows, 2)
    residual: np.ndarray  # (windows, frames, 2)
    speed: np.ndarray  # (windows,) RMS
    lam: np.ndarray
    rho: np.ndarray
    isotropic: bool


def fitted_windows(positions, fps, stimulus, settings, units_per_cm):
    """For each fish, its windows beside what `fit_network` answered. Frames must be evenly spaced."""
    network = fit_network(positions, fps, stimulus, settings=settings, units_per_cm=units_per_cm)
    scene, timing = observe(positions, fps, stimulus, None, settings), Timing.of(settings, fps)
    for i in range(positions.shape[1]):
        offsets = scene.positions - scene.positions[:, i, None]
        towards = unit(offsets * (np.linalg.norm(offsets, axis=-1, keepdims=True) > 1e-9))
        towards[:, i] = scene.stimulus[:, i]
        velocity = scene.velocities[:, i]
        used = np.isfinite(velocity + np.roll(scene.positions[:, i], timing.lag, axis=0)).all(axis=1)
        towards = np.nan_to_num(np.roll(towards, timing.lag, axis=0)).mT * used[:, None, None]
        ends = np.flatnonzero(network.coverage[:, i] > settings.min_coverage - 1e-6)
        ends = ends[ends >= timing.span + timing.lag + timing.window - 1]
        columns, velocity, used = (
            np.moveaxis(sliding_window_view(values, timing.window, axis=0)[ends + 1 - timing.window], -1, 1)
            for values in (towards, np.nan_to_num(velocity) * used[:, None], used)
        )
        w, d = network.weights[ends, i], network.autonomous[ends, i]
        w[:, i] = network.stimulus_weights[ends, i]
        residual = velocity - np.einsum("wfac,wc->wfa", columns, np.nan_to_num(w))
        residual -= d[:, None] * used[..., None]
        speed, sigma = (np.sqrt((v**2).sum(axis=(1, 2)) / used.sum(axis=1)) for v in (velocity, residual))
        isotropic = settings.penalty == "noise_scaled"
        if isotropic:
            sigma = np.maximum(sigma, NOISE_FLOOR * speed)
            lam, rho = settings.sparsity * sigma, settings.ridge * (sigma / np.maximum(speed, 1e-100)) ** 2
        else:
            lam = np.full(len(ends), settings.sparsity * 60 / 22.5 * units_per_cm)
            rho = np.full(len(ends), settings.ridge)
        yield Windows(columns, velocity, used, w, d, residual, speed, lam, rho, isotropic)


def at_rest(windows):
    """Where every weight is zero, as for a fish that moves no more than its track jitters."""
    return (np.nansum(windows.w, axis=1) == 0) & (windows.d == 0).all(axis=1)


def violation(windows):
    """The largest breach of the optimality conditions in each window, as a share of its RMS speed."""
    columns, _, used, w, d, residual, speed, lam, rho, isotropic = windows
    count, lam, rho = used.sum(axis=1)[:, None], lam[:, None], rho[:, None]
    gradient = lam + rho * w - np.einsum("wfac,wfa->wc", columns, residual) / count
    of_w = np.nan_to_num(np.where(w > 0, np.abs(gradient), np.maximum(-gradient, -w)))
    push = residual.sum(axis=1) / count - rho * d
    if isotropic:
        length = np.linalg.norm(d, axis=1, keepdims=True)
        inside = np.linalg.norm(push, axis=1, keepdims=True) - lam
        of_d = np.where(length > 0, np.abs(push - lam * unit(d)), inside)
    else:
        of_d = np.where(d != 0, np.abs(push - lam * np.sign(d)), np.abs(push) - lam)
    return np.maximum(of_w.max(axis=1), of_d.max(axis=1)) / np.maximum(speed, 1e-100)


def as_elastic_net(windows, k):
    """Window k as scikit-learn's X, y and parameters, and our answer to it. The default's d keeps its way."""
    used, d, kept = windows.used[k], windows.d[k], np.isfinite(windows.w[k])
    ways = np.nan_to_num(unit(d[None])) if windows.isotropic else _AXES
    columns = windows.columns[k, used][..., kept].reshape(2 * used.sum(), -1)
    x = np.hstack([columns, np.tile(ways.T, (used.sum(), 1))])
    total = windows.lam[k] + windows.rho[k]  # scikit-learn averages over 2L rows, and we over L frames
    parameters = {"alpha": total / 2, "l1_ratio": windows.lam[k] / total}
    ours = np.r_[windows.w[k, kept], np.maximum(ways @ d, 0)]
    return np.asfortranarray(x), windows.velocity[k, used].ravel(), parameters, ours


def excess_over_sklearn(windows, k):
    """Our objective less scikit-learn's in window k, as a share of the objective with no weights."""
    x, y, parameters, ours = as_elastic_net(windows, k)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = ElasticNet(**parameters, positive=True, fit_intercept=False, tol=1e-12, max_iter=20_000)
        theirs = model.fit(x, y).coef_
    alpha, mix = parameters["alpha"], parameters["l1_ratio"]
    cost = [
        np.mean((y - x @ w) ** 2) / 2 + alpha * (mix * w.sum() + (1 - mix) / 2 * w @ w)
        for w in (ours, theirs)
    ]
    return (cost[0] - cost[1]) / (np.mean(y**2) / 2)
