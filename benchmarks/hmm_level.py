"""How often the test for social behaviour fires on fish that ignore each other."""

import zlib
from functools import partial

import numpy as np

from benchmarks.hmm_simulation import Scenario, school_trial
from benchmarks.report import show
from estimator.hmm import NotEnoughData, Settings, observe
from estimator.hmm.nulls import design_test
from estimator.hmm.social import LEVEL, fit_models

SETS = {1: 400, 9: 200}  # by the number of trials in a set
INDEPENDENT = {
    "Plain": Scenario(),
    "Rounded to pixels, 20% zero speeds": Scenario(pixel_cm=0.1, rest_cm_s=0.0),
    "A condition doubles speed": Scenario(doubling=True),
    "Shared startle": Scenario(startle=2.0),
    "Slow shared response, groups differ": Scenario(startle=1.5, startle_s=12.0, groups_differ=0.4),
    "Bunched and riding the dots": Scenario(riding=34.32),
    "Riding the dots, with surges of their own": Scenario(riding=34.32, surge_cm_s=3.5),
}


def verdict(trials, settings):
    """Whether `analyse_speeds` would find p ≤ 0.05, or None if it would give no p-value.

    It draws the same surrogates, but stops as soon as too many have reached the data's ΔAIC.
    """
    try:
        models = fit_models(observe(trials, settings))
    except NotEnoughData:
        return None
    nulls = design_test(models.observations, settings.null).nulls
    for null in nulls:
        reached = 0
        for number in range(settings.surrogates):
            reached += models.surrogate_delta_aic(null, settings.seed, number) >= models.delta_aic
            if (1 + reached) / (1 + settings.surrogates) > LEVEL:
                return False
    return True if nulls else None


def rate(verdicts):
    fired, withheld = (verdicts.count(outcome) / len(verdicts) for outcome in (True, None))
    return f"fires in {fired:.1%} of {len(verdicts)}; no p-value in {withheld:.1%}"


def study(name, simulate, target, sets, null="auto"):
    rngs = (np.random.default_rng([zlib.crc32(name.encode()), number]) for number in range(sets))
    return (
        name,
        rate([verdict(simulate(rng), Settings(null=null, seed=n)) for n, rng in enumerate(rngs)]),
        target,
    )


def main():
    def school(count, rng):
        return [school_trial(rng, 34.32) for _ in range(count)]

    simulators = {name: scenario.trials for name, scenario in INDEPENDENT.items()}
    simulators["Virtual school without pull, following the dots"] = school
    rows = [
        study(f"{name}, {count} trial(s)", partial(simulate, count), "at most 8%", sets)
        for name, simulate in simulators.items()
        for count, sets in SETS.items()
    ]
    rows += [
        study(
            f"The paper's shuffle: {name}, 1 trial",
            partial(simulators[name], 1),
            "none",
            SETS[1],
            null="shuffle",
        )
        for name in ("Plain", "A condition doubles speed")
    ]
    show("Independent fish: five in a trial, 35 s a condition", rows)


if __name__ == "__main__":
    main()
