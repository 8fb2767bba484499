"""How often the test for social behaviour finds fish that copy their neighbour's speed some of the time."""

from functools import partial

import numpy as np

from benchmarks.hmm_level import study
from benchmarks.hmm_simulation import Scenario, paper_sized
from benchmarks.report import show
from estimator.hmm import observe
from estimator.hmm.nulls import design_test
from estimator.hmm.social import fit_models

SHARES = {1: (0.05, 0.1, 0.2, 0.4), 9: (0.01, 0.02, 0.05)}  # of time spent copying, by number of trials
SETS = {1: 100, 9: 50}
LARGE_SETS = 19


def at_paper_size(share):
    """Whole tests would take hours, so each set draws one surrogate and all are judged against those 19."""
    observed, chance = np.empty((2, LARGE_SETS))
    for number in range(LARGE_SETS):
        rng = np.random.default_rng([2027, round(share * 1000), number])
        models = fit_models(observe(paper_sized(Scenario(social=share), rng)))
        (null,) = design_test(models.observations, "auto").nulls
        observed[number], chance[number] = models.delta_aic, models.surrogate_delta_aic(null, number, 0)
    measured = (
        f"fires in {np.count_nonzero(observed > chance.max())} of {LARGE_SETS}; ΔAIC "
        f"{observed.mean():.0f} ± {observed.std():.0f}, by chance {chance.mean():.0f} ± {chance.std():.0f}"
    )
    return f"445,332 rows, copying {share:.1%} of the time", measured, "stated" if share else "about 1 of 19"


def main():
    rows = [
        study(
            f"{175 * count:,} rows, copying {share:.0%} of the time",
            partial(Scenario(social=share).trials, count),
            "stated",
            SETS[count],
        )
        for count, shares in SHARES.items()
        for share in shares
    ]
    show("Power of the test for social behaviour", [*rows, at_paper_size(0.005), at_paper_size(0.0)])


if __name__ == "__main__":
    main()
