"""Does the solver find the optimum, live as in batch, whatever the camera's angle and scale?"""

import numpy as np

from benchmarks import network_reference as reference
from benchmarks.network_schools import (
    FIRST_SEED,
    FPS,
    FRAMES,
    MODERATE_DEG_S,
    RING_FPS,
    real_tracks,
    ring_trial,
    steering,
)
from benchmarks.report import show
from estimator.network import NetworkSettings, NetworkStream, fit_network


def optimality(preset):
    settings, rng = NetworkSettings.preset(preset), np.random.default_rng(FIRST_SEED)
    breaches, excesses, resting = [], [], 0
    for _, positions, fps, px_per_cm in real_tracks():
        for windows in reference.fitted_windows(positions, fps, None, settings, px_per_cm):
            solved = np.flatnonzero(~reference.at_rest(windows))
            resting += len(windows.w) - len(solved)
            breaches.append(reference.violation(windows)[solved])
            excesses += [reference.excess_over_sklearn(windows, k) for k in rng.choice(solved, 50)]
    breaches = np.concatenate(breaches)
    what = (
        f"{preset}: worst breach of optimality in {len(breaches):,} real windows ({resting:,} more at rest)"
    )
    yield what, f"{breaches.max():.0e} of the speed", "rounding"
    what = f"{preset}: objective above scikit-learn's, worst of {len(excesses):,} windows"
    yield what, f"{max(excesses):.0e}", "rounding"


def long_stream(frames=1_000_000):
    cycle = np.arange(frames) % FRAMES
    positions, stimulus = (values[cycle] for values in steering(5, FIRST_SEED, MODERATE_DEG_S))
    stream, streamed = NetworkStream(5, FPS), np.empty((frames, 5, 5))
    for t in range(frames):
        streamed[t] = stream.step(t / FPS, positions[t], stimulus[t]).weights
    same = np.array_equal(streamed, fit_network(positions, FPS, stimulus).weights, equal_nan=True)
    yield f"streaming against batch, {frames:,} frames", "identical" if same else "DIFFERENT", "equal"
    fresh = fit_network(positions[-1000:], FPS, stimulus[-1000:]).weights
    yield "its last windows against a fresh fit", gap(streamed[-500:], fresh[-500:]), "rounding"


def invariance():
    positions = ring_trial("trial1")
    weights = fit_network(positions, RING_FPS).weights
    turn, order = np.array([[1, 1], [-1, 1]]) / np.sqrt(2), np.array([3, 0, 5, 1, 2, 4])
    for what, changed, expected in (
        ("turned 45° and moved", positions @ turn + 1000, weights),
        ("mirrored", positions * [-1, 1], weights),
        ("in metres", positions / 920, weights / 920),
        ("relabelled", positions[:, order], weights[:, order][:, :, order]),
    ):
        yield (
            f"real tracks {what}: change in the weights",
            gap(fit_network(changed, RING_FPS).weights, expected),
            "rounding",
        )


def gap(found, expected):
    if not np.array_equal(np.isnan(found), np.isnan(expected)):
        return "NaN in other places"
    return f"{np.nanmax(np.abs(found - expected)) / np.nanmean(expected):.0e} of the mean weight, at worst"


def main():
    show(
        "Network: exactness",
        [*optimality("default"), *optimality("kawashima2023"), *invariance(), *long_stream()],
    )


if __name__ == "__main__":
    main()
