"""The speed models against R's fits, and against the parameters that made the data."""

import json

import numpy as np

from benchmarks.hmm_simulation import draw_rows
from benchmarks.report import DATA, show
from estimator.hmm import fit_speed_hmm

FOLDER = DATA / "speed-hmm"
COVERAGE_SETS = 200
COVERAGE_ROWS = 12_000


def against_r(species, references):
    table = np.genfromtxt(FOLDER / f"{species}.csv", delimiter=",", names=True)
    for model in (1, 2, 3):
        reference = references[f"model{model}"]
        fit = fit_speed_hmm(table["speed"], table["neighbour_speed"], table["segment"], model)
        measured = f"log-likelihood {fit.log_likelihood - reference['log_likelihood']:+.6f}"
        if model > 1:
            measured += f"; {np.count_nonzero(fit.states != table[f'viterbi{model}'])} states differ"
        yield f"{species}, model {model}, less {reference['tool']}", measured, "within 0.001; none differ"


def against_truth(species, truth, rng):
    true = np.concatenate([truth["mu"], truth["sd"], np.ravel(truth["G"])])
    estimates = np.array(list(fit_speed_hmm(*draw_rows(truth, truth["N"], rng)[:3]).estimates.values()))
    yield (
        f"{species}, worst error on {truth['N']:,} rows",
        f"means and SDs {np.abs(estimates[:5] / true[:5] - 1).max():.1%}; "
        f"transitions {np.abs(estimates - true)[5:].max():.4f}",
        "recovered",
    )
    covered = []
    for _ in range(COVERAGE_SETS):
        table = fit_speed_hmm(*draw_rows(truth, COVERAGE_ROWS, rng)[:3]).parameters()
        covered.append(((table["low"].to_numpy() <= true) & (true <= table["high"].to_numpy()))[true > 0])
    shares = np.mean(covered, axis=0)
    yield (
        f"{species}, 95% intervals that cover, {COVERAGE_SETS} sets of {COVERAGE_ROWS:,} rows",
        f"{shares.mean():.1%} (by parameter, {shares.min():.0%} to {shares.max():.0%})",
        "95%",
    )


def main():
    references, truths = (
        json.loads((FOLDER / f"{name}.json").read_text()) for name in ("reference", "generating_parameters")
    )
    rng = np.random.default_rng(2027)
    rows = [row for species in references for row in against_r(species, references[species])]
    rows += [row for species in truths for row in against_truth(species, truths[species], rng)]
    show("Accuracy of the speed models", rows)


if __name__ == "__main__":
    main()
