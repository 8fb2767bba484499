"""The speed models on real tracks, and how often their test fires on real fish that never met."""

import numpy as np

from benchmarks.hmm_level import rate, verdict
from benchmarks.report import DATA, show
from estimator.hmm import NotEnoughData, Settings, Trial, analyse_speeds

SETS = 200


def zebrafish(name):
    table = np.loadtxt(DATA / "zebrafish-ring" / f"{name}.txt", skiprows=1)
    return Trial(table.reshape(len(table), -1, 3)[..., :2] / 9.2, fps=15, name=name)


def tetras(name):
    return Trial(np.loadtxt(DATA / "tetra-pairs" / f"{name}.dat").reshape(-1, 2, 2) / 19.5, fps=25)


def describe(trials):
    try:
        analysis = analyse_speeds(trials, Settings(robustness_refits=0, other_steps_s=()))
    except NotEnoughData as reason:
        return str(reason)
    test, shares = (
        analysis.test_table().row(0, named=True),
        analysis.occupancy.by_condition.row(0, named=True),
    )
    fit = analysis.pooled.models.three
    return (
        f"{test['rows']:,} rows, {test['share_kept']:.0%} kept; "
        f"means {fit.means.round(1)}, SDs {fit.sds.round(1)} cm/s; "
        f"social {shares['social']:.0%} (chance {shares['chance']:.0%}). {analysis.statement}"
    )


def pseudo_shoal(ring, seconds, rng):
    """Six fish, each from a different half of a trial."""
    frames, half = seconds * 15, min(len(trial.positions) for trial in ring) // 2
    starts = np.arange(6) // 3 * half + rng.integers(half - frames, size=6)
    tracks = [
        ring[i % 3].positions[start : start + frames, rng.integers(6)] for i, start in enumerate(starts)
    ]
    return Trial(np.stack(tracks, axis=1), fps=15)


def main():
    ring = [zebrafish(f"trial{number}") for number in (1, 2, 3)]
    sets = {f"zebrafish-ring, {trial.name}": trial for trial in [*ring, zebrafish("trial1_with_gaps")]}
    sets["zebrafish-ring, pooled"] = ring
    sets |= {f"tetra-pairs, {name}": tetras(name) for name in ("swimming", "frozen")}
    rows = [(name, describe(trials), "") for name, trials in sets.items()]
    for seconds in (35, 300):
        rngs = (np.random.default_rng([2027, seconds, number]) for number in range(SETS))
        verdicts = [verdict(pseudo_shoal(ring, seconds, rng), Settings(seed=n)) for n, rng in enumerate(rngs)]
        rows.append((f"Pseudo-shoals of zebrafish, {seconds} s", rate(verdicts), "fires in at most 8%"))
    show("The speed models on real tracks", rows)


if __name__ == "__main__":
    main()
