import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.hmm_simulation import Scenario
from estimator.hmm import NotEnoughData, Settings, Trial, analyse_speeds, fit_speed_hmm

QUICK = Settings(surrogates=19, robustness_refits=10)


@pytest.fixture(scope="module")
def trials():
    """Six groups that ignore each other in the control, and copy half of the time under the dots."""
    rng = np.random.default_rng(0)
    return [
        replace(trial, conditions=[condition] * 350, group=f"group {number}")
        for condition, social in (("control", 0.0), ("dots", 0.5))
        for number, trial in enumerate(Scenario(social=social).trials(6, rng))
    ]


@pytest.fixture(scope="module")
def analysis(trials):
    return analyse_speeds(trials, QUICK, workers=1)


def test_finds_the_condition_in_which_fish_copy(analysis):
    assert analysis.statement.startswith("Fish match")
    assert analysis.by_condition["dots"].p_value == 0.05 < analysis.by_condition["control"].p_value
    control, dots = analysis.occupancy.by_condition.iter_rows(named=True)
    assert control["excess_low"] < 0 < control["excess_high"] < dots["excess_low"]
    assert 0.3 < dots["social"] < 0.7


def test_intervals_are_over_groups(analysis):
    shares = analysis.occupancy.by_trial.filter(pl.col("condition") == "dots")["social"]
    dots = analysis.occupancy.by_condition.row(1, named=True)
    assert (dots["social_low"], dots["social_high"]) == pytest.approx(
        stats.ttest_1samp(shares, 0).confidence_interval()
    )
    assert analysis.occupancy.by_fish["fish"].to_list() == [1, 2, 3, 4, 5] * 12


def test_workers_do_not_change_the_result(trials, analysis):
    other = analyse_speeds(trials, QUICK, workers=3)
    for name, chance in analysis.pooled.chance.items():
        np.testing.assert_array_equal(other.pooled.chance[name], chance)
    assert other.robustness.refits.equals(analysis.robustness.refits)
    assert other.occupancy.samples.equals(analysis.occupancy.samples)


def test_a_result_can_cross_between_processes(analysis):
    assert pickle.loads(pickle.dumps(analysis)).test_table().equals(analysis.test_table())


def test_tables_agree_with_a_direct_fit(analysis):
    rows = analysis.observations
    direct = [fit_speed_hmm(rows.speed, rows.neighbour_speed, rows.segment, model) for model in (1, 2, 3)]
    pooled = analysis.model_table().filter(pl.col("condition").is_null())
    np.testing.assert_allclose(pooled["aic"], [fit.aic for fit in direct], atol=0.01)
    assert pooled["delta_aic"][2] == analysis.test_table()["delta_aic"][0]
    assert analysis.test_table()["condition"].to_list() == [None, "control", "dots"]
    assert len(analysis.parameter_table()) == 3 * (2 + 8 + 14)


def test_figures_count_every_row(analysis):
    figures, samples = analysis.figures, analysis.occupancy.samples
    for counts in (figures.speeds, figures.speeds_model_1, figures.speed_neighbour, figures.speeds_by_state):
        assert counts.sum() == pytest.approx(len(samples))
    assert figures.polarisation_rotation.sum() == figures.social_fish.sum() == len(samples) / 5
    assert figures.social_fish @ np.arange(6) == (samples["state"] == 3).sum()
    for excess in (figures.excess_over_chance, figures.excess_over_shuffle):
        assert excess.sum() == pytest.approx(0, abs=1e-6)
        assert np.trace(excess) > 100


def test_social_neighbours_are_counted_outward_to_the_first_that_is_not(analysis):
    rows, expected = analysis.observations, np.zeros(5)
    for places, social in zip(
        rows.positions, rows.grid(analysis.pooled.models.three.states) == 3, strict=True
    ):
        for fish in np.flatnonzero(social):
            outward = np.argsort(np.linalg.norm(places - places[fish], axis=1))[1:]
            expected[np.cumprod(social[outward]).sum()] += 1
    np.testing.assert_array_equal(analysis.figures.speeds_by_social_neighbours.sum(axis=1), expected)


def test_timeline_puts_samples_on_the_frames(analysis):
    timeline = analysis.occupancy.timeline("7", np.arange(400) / 10)
    for sample in analysis.occupancy.samples.filter(pl.col("trial") == "7").iter_rows(named=True):
        assert timeline[sample["frame"] + 2, sample["fish"] - 1] == sample["social"]
    assert np.isfinite(timeline[:350]).all()
    assert np.isnan(timeline[351:]).all()


def test_robustness_refits_scatter_round_the_fit(analysis):
    robustness, fitted = analysis.robustness, analysis.pooled.models.three.estimates["mean_fast"]
    assert robustness.refits["mean_fast"].n_unique() == 10
    np.testing.assert_allclose(robustness.refits["mean_fast"], fitted, rtol=0.05)
    assert robustness.steps["step_s"].to_list() == [0.5, 1.0, 2.0]
    np.testing.assert_allclose(robustness.steps["rows"], [4200, 2100, 1020], rtol=0.02)


def test_a_brief_condition_says_why_it_has_no_fit(trials):
    analysis = analyse_speeds(
        replace(trials[0], conditions=["long"] * 300 + ["brief"] * 45 + ["blink"] * 5), QUICK
    )
    assert list(analysis.by_condition) == ["long"]
    assert "only 20 speeds" in analysis.unfitted["brief"]
    assert "only 0 speeds" in analysis.unfitted["blink"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: p[:, :1], "at least two fish"),
        (lambda p: p[:40], "only 20 speeds"),
        (lambda p: p[:1], "only 0 speeds"),
        (lambda p: np.where(np.arange(5)[:, None] == 2, np.nan, p), "seen at only 0% of moments"),
        (lambda p: np.broadcast_to(p[0], p.shape), "hardly move"),
        (lambda p: p[0] + np.random.default_rng(0).normal(0, 0.03, p.shape), "jitter"),
    ],
)
def test_too_little_gets_a_statement(trials, change, words):
    with pytest.raises(NotEnoughData, match=words):
        analyse_speeds(Trial(change(trials[0].positions), 10), QUICK)


def test_real_zebrafish_match_speeds_and_frozen_tetras_get_no_fit(shared_data):
    table = np.loadtxt(shared_data / "zebrafish-ring" / "trial1.txt", skiprows=1, max_rows=9000)
    assert analyse_speeds(Trial(table.reshape(-1, 6, 3)[..., :2], 15), QUICK).pooled.p_value == 0.05
    with pytest.raises(NotEnoughData, match="hardly move"):
        analyse_speeds(Trial(np.loadtxt(shared_data / "tetra-pairs" / "frozen.dat").reshape(-1, 2, 2), 25))
