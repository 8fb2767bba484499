from dataclasses import replace

import numpy as np
import pytest

from benchmarks.hmm_level import verdict
from benchmarks.hmm_simulation import Scenario
from estimator.hmm import Settings, Trial, analyse_speeds, observe
from estimator.hmm.nulls import design_test

QUICK = Settings(surrogates=19, robustness_refits=0, other_steps_s=())


def rngs(count):
    return (np.random.default_rng([5, number]) for number in range(count))


@pytest.mark.parametrize(
    ("scenario", "trials"),
    [
        (Scenario(), 1),
        (Scenario(pixel_cm=0.1, rest_cm_s=0.0), 1),
        (Scenario(doubling=True), 1),
        (Scenario(startle=2.0), 1),
        (Scenario(startle=1.5, startle_s=12.0, groups_differ=0.4), 4),
    ],
)
def test_independent_fish_seldom_fire(scenario, trials):
    verdicts = [
        verdict(scenario.trials(trials, rng), replace(QUICK, seed=n)) for n, rng in enumerate(rngs(40))
    ]
    assert verdicts.count(True) <= 5
    assert verdicts.count(False) >= 28


def test_the_shuffle_is_fooled_by_a_condition_and_says_so():
    trials = Scenario(doubling=True).trials(9, np.random.default_rng(0))
    test = analyse_speeds(trials, replace(QUICK, null="shuffle")).pooled
    assert (test.null, test.p_value) == ("shuffle", 0.05)
    assert "too small" in test.statement
    assert analyse_speeds(trials, QUICK).pooled.p_value > 0.05


def test_the_benchmarks_early_verdict_is_the_analysis_own():
    sets = [Scenario(social=0.1).trials(1, rng) for rng in rngs(12)]
    p_values = [analyse_speeds(trials, QUICK).pooled.p_value for trials in sets]
    expected = [None if np.isnan(p) else p <= 0.05 for p in p_values]
    assert [verdict(trials, QUICK) for trials in sets] == expected
    assert {True, False} <= set(expected)


def test_a_shift_keeps_each_neighbour_within_its_condition():
    observations = observe(Scenario(doubling=True).trials(1, np.random.default_rng(1), fish=2))
    (null,) = design_test(observations, "auto").nulls
    drawn = null.draw(np.random.default_rng(0))
    assert np.mean(drawn != observations.neighbour_speed) > 0.5
    for condition in np.split(np.column_stack([drawn, observations.neighbour_speed]), 4):
        np.testing.assert_array_equal(*np.sort(condition, axis=0).T)


def test_a_swap_keeps_the_time_since_onset_across_gaps_and_lengths():
    rng = np.random.default_rng(2)
    trials = []
    for seconds in (30, 30, 30, 30, 30, 30, 20):
        t = np.arange(seconds * 10) / 10
        positions = np.stack([np.outer(t + t**2 / 10, [1, 1]), np.tile([0.0, 5.0], (len(t), 1))], axis=-1)
        positions[(start := rng.integers(5, 15) * 10) : start + 10] = np.nan
        trials.append(Trial(positions, 10, conditions=["dots"] * len(t)))
    observations = observe(trials)
    swaps = design_test(observations, "auto").nulls[-1]
    ratios = np.array([swaps.draw(rng) / observations.speed for _ in range(20)])
    assert swaps.name == "trial swaps"
    assert np.isfinite(ratios).all()
    assert np.median(np.abs(ratios - 1)) < 0.03


@pytest.mark.parametrize(
    ("scenario", "trials", "words"),
    [
        (Scenario(riding=34.32), 9, "circle together"),
        (Scenario(startle=6, startle_s=12), 1, "too few trials"),
    ],
)
def test_where_no_null_holds_there_is_no_p_value(scenario, trials, words):
    analysis = analyse_speeds(scenario.trials(trials, np.random.default_rng(3)), QUICK)
    assert np.isnan(analysis.pooled.p_value)
    assert analysis.statement.startswith("No p-value")
    assert words in analysis.statement
    assert analysis.occupancy.by_condition["chance"].is_nan().all()
    assert np.isnan(analysis.figures.excess_over_chance).all()
    assert analysis.test_table()["null"].to_list() == [None]


def test_an_untestable_condition_leaves_the_others_their_test():
    rng = np.random.default_rng(4)
    free = [replace(trial, conditions=["control"] * 350) for trial in Scenario(social=0.3).trials(5, rng)]
    analysis = analyse_speeds(free + Scenario(riding=34.32).trials(5, rng), QUICK)
    assert analysis.pooled.p_value == analysis.by_condition["control"].p_value == 0.05
    assert "other than dots" in analysis.statement
    assert np.isnan(analysis.by_condition["dots"].p_value)
    assert analysis.occupancy.by_condition["chance"].is_nan().to_list() == [False, True]
