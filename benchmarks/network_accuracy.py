"""How well does each model find the true edges? AUC on the published benchmark and on simulated schools."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.network_schools import (
    FIRST_SEED,
    FPS,
    MODERATE_DEG_S,
    chase,
    obeying,
    random_network,
    steering,
)
from benchmarks.report import show
from estimator.network import NetworkSettings, fit_network, fit_turning

PRESET = NetworkSettings.preset("kawashima2023")


def chase_auc(case, settings, runs, first_seed=FIRST_SEED):
    """The ten steps from step 70, without lag or smoothing, pooled over the runs."""
    settings = replace(settings, window_s=10 / FPS, lag_s=0.0, smoothing_s=0.0)
    truth, found = [], []
    for seed in range(first_seed, first_seed + runs):
        positions, weights = chase(case, seed)
        truth.append(weights > 0)
        found.append(fit_network(positions, FPS, settings=settings, units_per_cm=22.5).weights[80])
    return roc_auc_score(np.ravel(truth), np.ravel(found))


def published():
    for case, theirs, target in (("C1", 0.985, 0.99), ("C2", 0.985, 0.99), ("C3", 0.879, 0.96)):
        yield f"{case}, kawashima2023", f"{chase_auc(case, PRESET, 1000):.3f}", f"{theirs} ± 0.02"
        yield f"{case}, default", f"{chase_auc(case, NetworkSettings(), 1000):.3f}", f"≥ {target}"


def edge_aucs(simulate, schools=200):
    """AUC of the 35 s mean edges of the preset, the default and the turning model."""
    edges, found, truth = ~np.eye(5, dtype=bool), [], []
    for seed in range(FIRST_SEED, FIRST_SEED + schools):
        influence = random_network(5, seed)
        positions, stimulus = simulate(influence, seed)
        preset = fit_network(positions, FPS, stimulus, settings=PRESET, units_per_cm=1.0)
        means = [np.nanmean(fit.weights, axis=0) for fit in (preset, fit_network(positions, FPS, stimulus))]
        found.append([matrix[edges] for matrix in (*means, fit_turning(positions, FPS, stimulus).pull)])
        truth.append(influence[edges] > 0)
    return [roc_auc_score(np.ravel(truth), model.ravel()) for model in np.swapaxes(found, 0, 1)]


def simulated():
    for name, pull in (("close school", 6.0), ("loose school", 4.0)):
        aucs = edge_aucs(lambda influence, seed, pull=pull: (obeying(influence, seed, pull)[0], None))
        yield f"obeying, {name}: AUC of preset, default, turning", ", ".join(f"{a:.3f}" for a in aucs), ""
        yield "  the default's error over the preset's", f"{(1 - aucs[1]) / (1 - aucs[0]):.2f}", "≤ 0.5"
    for name, alignment, deg_s in (
        ("steering", 0.0, 0.0),
        ("steering and aligning", 0.5, 0.0),
        ("steering and aligning under dots", 0.5, MODERATE_DEG_S),
    ):
        aucs = edge_aucs(lambda m, seed, a=alignment, s=deg_s: steering(5, seed, s, influence=m, alignment=a))
        yield f"{name}: AUC of preset, default, turning", ", ".join(f"{a:.3f}" for a in aucs), ""
        yield "  the turning model's error over the preset's", f"{(1 - aucs[2]) / (1 - aucs[0]):.2f}", "≤ 0.5"
        yield "  the default's AUC less the preset's", f"{aucs[1] - aucs[0]:+.3f}", "≥ −0.04"


def main():
    show("Network: the published benchmark, 1,000 runs", published())
    show("Network: true edges in 200 schools of five", simulated())


if __name__ == "__main__":
    main()
