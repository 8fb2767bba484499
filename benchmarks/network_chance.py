"""Does the test for interaction keep quiet on fish that ignore each other, and fire on those that don't?"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.network_schools import FIRST_SEED, FPS, MODERATE_DEG_S, RING_FPS, loners, ring_trial, steering
from benchmarks.report import show
from estimator.kinematics import measure_motion
from estimator.network import fit_network, summarise_condition
from rig.virtual.school import planted_leader

SURROGATES = 39  # fewer than the default, for time; the level of a 5% test is the same


def fired(recordings, fps):
    """How often p ≤ 0.05, and how often S_att lies above its upper chance level."""
    found = []
    for seed, (positions, stimulus) in enumerate(recordings):
        summary = summarise_condition(positions, fps, stimulus, surrogates=SURROGATES, seed=seed)
        found.append((summary.interaction_p <= 0.05, summary.s_att.observed > summary.s_att.upper))
    test, s_att = np.mean(found, axis=0)
    return f"{test:.1%} of {len(found)} (S_att above chance: {s_att:.1%})"


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def levels():
    for kind in ("free", "walls", "dots", "bunched"):
        yield f"no interaction, {kind}", fired((loners(kind, 5, seed) for seed in seeds(200)), FPS), "≤ 8%"


def power():
    for strength, seconds in ((1.0, 15), (0.5, 35), (0.25, 35), (0.25, 140)):
        influence = strength * planted_leader(5, ratio=1.0)
        schools = (
            steering(5, seed, MODERATE_DEG_S, seconds * FPS, influence=influence) for seed in seeds(50)
        )
        yield f"{strength:g} of the virtual school's pull, {seconds} s", fired(schools, FPS), ""


def ring():
    trials = [ring_trial(f"trial{k}") for k in (1, 2, 3)]
    ratios = []
    for positions in trials:
        network = fit_network(positions, RING_FPS)
        squared = measure_motion(positions, RING_FPS).speeds[:-1] ** 2  # a window ends a frame before its row
        speed = np.sqrt(sliding_window_view(squared, RING_FPS, axis=0).mean(axis=-1))
        ratios.append(network.weights[RING_FPS:].sum(axis=2) / np.where(speed > 0, speed, np.nan))
    yield (
        "a fish's summed weights over its speed, p99",
        f"{np.nanpercentile(np.vstack(ratios), 99):.2f}",
        "≤ 3",
    )

    length = 35 * RING_FPS
    segments = [[trial[t : t + length] for t in range(0, len(trial) - length, length)] for trial in trials]
    yield (
        "35 s segments",
        fired(((segment, None) for trial in segments for segment in trial), RING_FPS),
        "≥ 80%",
    )

    # Each fish of a pseudo-shoal comes from another trial or another minute.
    pool, rng = [segment for trial in segments for segment in trial], np.random.default_rng(FIRST_SEED)
    picks = (rng.choice(len(pool), 6, replace=False) for _ in range(200))
    shoals = ((np.stack([pool[k][:, i] for i, k in enumerate(pick)], axis=1), None) for pick in picks)
    yield "pseudo-shoals", fired(shoals, RING_FPS), "≤ 8%"


def main():
    show("Network: real zebrafish in a ring", ring())
    show("Network: false alarms of the 5% test, five fish for 35 s", levels())
    show("Network: power of the test, under moderate dots", power())


if __name__ == "__main__":
    main()
