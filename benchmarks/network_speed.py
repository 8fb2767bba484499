"""The network's speed beside a warm-started scikit-learn loop, and the live stream's latency and memory."""

import time
import tracemalloc
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet

from benchmarks import network_reference as reference
from benchmarks.network_schools import FIRST_SEED, FPS, FRAMES, MODERATE_DEG_S, steering
from benchmarks.report import show
from estimator.network import NetworkSettings, NetworkStream, fit_network, summarise_condition


def best_seconds(work, repeats=3):
    work()
    taken = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return min(taken)


def sklearn_frame_s(positions, stimulus, settings, frames=60):
    """Only its fits are timed: it is handed each window's matrix, and the penalties that we had to find."""
    fish = reference.fitted_windows(positions[600:900], FPS, stimulus[600:900], settings, 1.0)
    problems = [[reference.as_elastic_net(windows, k) for k in range(frames)] for windows in fish]

    def loop():
        for windows in problems:
            model = ElasticNet(positive=True, fit_intercept=False, warm_start=True)
            for x, y, parameters, _ in windows:
                model.alpha, model.l1_ratio = parameters["alpha"], parameters["l1_ratio"]
                model.fit(x, y)

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return best_seconds(loop, repeats=1) / frames


def batch(positions, stimulus, preset, target):
    settings = NetworkSettings.preset(preset)
    ours = best_seconds(lambda: fit_network(positions, FPS, stimulus, None, settings, 1.0)) / FRAMES
    theirs = sklearn_frame_s(positions, stimulus, settings)
    measured = f"{theirs / ours:.0f}× ({ours * 1e6:.1f} µs a frame against {theirs * 1e3:.1f} ms)"
    return f"fit_network, {positions.shape[1]} fish, {preset}", measured, f"≥ {target}×"


def streaming(positions, stimulus, target):
    stream, taken = NetworkStream(positions.shape[1], FPS), []
    for t in range(FRAMES):
        start = time.perf_counter()
        stream.step(t / FPS, positions[t], stimulus[t])
        taken.append(1e3 * (time.perf_counter() - start))
    measured = f"mean {np.mean(taken):.3f} ms, p50 {np.median(taken):.3f}, p99 {np.percentile(taken, 99):.3f}"
    return f"one streaming step, {positions.shape[1]} fish, indices and leader included", measured, target


def memory(positions, stimulus):
    tracemalloc.start()
    stream, peaks = NetworkStream(positions.shape[1], FPS), []
    for t in range(10 * 60 * FPS):
        stream.step(t / FPS, positions[t % FRAMES], stimulus[t % FRAMES])
        if (t + 1) % (60 * FPS) == 0:
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.reset_peak()
    tracemalloc.stop()
    return "the stream's peak memory in minutes 2 and 10", f"{peaks[1]:.2f} and {peaks[-1]:.2f} MB", "flat"


def main():
    rows = []
    for fish, ratio, step in ((5, 200, "≤ 0.15 ms"), (12, 100, ""), (30, 50, "≤ 2 ms")):
        school = steering(fish, FIRST_SEED, MODERATE_DEG_S)
        rows += [
            batch(*school, "default", ratio),
            batch(*school, "kawashima2023", ratio),
            streaming(*school, step),
        ]
    positions, stimulus = steering(5, FIRST_SEED, MODERATE_DEG_S)
    seconds = best_seconds(lambda: summarise_condition(positions, FPS, stimulus), repeats=1)
    rows += [("summarise_condition, 5 fish for 35 s", f"{seconds:.2f} s", ""), memory(positions, stimulus)]
    show("Network: speed on one core", rows)


if __name__ == "__main__":
    main()
