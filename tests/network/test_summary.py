import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.network_schools import CENTRE, MODERATE_DEG_S, loners, ring_trial, steering
from estimator.network import compare_to_control, fit_turning, summarise_condition

pytestmark = pytest.mark.filterwarnings("error")


def test_a_led_school_under_the_dots(school):
    summary = summarise_condition(school[0], 60, school[1], centre=CENTRE, surrogates=39)
    assert summary.leader.fish == 2
    assert summary.interaction_p == 1 / 40
    assert summary.s_att.chance < summary.s_att.upper < summary.s_att.observed
    assert np.nanmean(summary.turning_edges.observed[:, 2]) > np.nanmean(summary.turning_edges.upper[:, 2])
    assert summary.edges.observed.sum() == pytest.approx(summary.s_att.observed + summary.s_auto)
    assert_allclose(summary.shares, np.nanmean(summary.network.shares, axis=0))
    assert summary.baselines["angular_speed_deg_s"] > 15
    assert summary.group_coverage == 1 and summary.notes == ()


@pytest.mark.parametrize("kind", ["free", "walls", "dots", "bunched"])
def test_fish_that_ignore_each_other_have_edges_but_seldom_a_small_p(kind):
    schools = [loners(kind, 5, seed) for seed in range(8)]
    summaries = [summarise_condition(positions, 60, dots, surrogates=19) for positions, dots in schools]
    assert min(summary.s_att.observed for summary in summaries) > 1
    assert sum(summary.interaction_p <= 0.05 for summary in summaries) <= 2


@pytest.mark.usefixtures("shared_data")
def test_real_zebrafish_interact():
    summary = summarise_condition(ring_trial("trial3")[:2000], 15, surrogates=19)
    assert summary.interaction_p == 0.05 and summary.s_att.observed > summary.s_att.upper
    assert np.isnan(summary.shares[:, 1]).all()


@pytest.mark.parametrize("alignment", [0.0, 1.0])
def test_the_turning_model_tells_attraction_from_alignment(alignment):
    chain = np.eye(4, k=-1)
    turning = fit_turning(steering(4, 0, frames=9000, influence=chain, alignment=alignment)[0], 60)
    assert turning.attraction[chain > 0].min() > 0.15
    assert (turning.alignment[chain > 0].mean() > 0.15) == bool(alignment)
    assert np.nanmax(np.abs(turning.pull[chain == 0])) < turning.pull[chain > 0].min() / 2
    assert np.isnan(turning.pull.diagonal()).all() and np.isnan(turning.stimulus).all()


def test_the_turning_model_ignores_the_cameras_angle_and_scale(school):
    turn = np.array([[0.6, 0.8], [0.8, -0.6]])
    before = summarise_condition(school[0], 60, school[1], surrogates=0)
    after = summarise_condition(school[0] @ turn * 22.5 + 300, 60, school[1] @ turn, surrogates=0)
    assert_allclose(after.turning.pull, before.turning.pull, atol=1e-8)
    assert_allclose(after.leader.scores, before.leader.scores, atol=1e-6)


def test_the_stimulus_is_judged_against_the_control():
    control, fast = (steering(5, 0, deg_s) for deg_s in (0, 2 * MODERATE_DEG_S))
    summaries = [
        summarise_condition(positions, 60, dots, surrogates=0) for positions, dots in (fast, control)
    ]
    effect = compare_to_control(*summaries)
    assert summaries[1].s_stim > 0 and effect.s_stim > 5 and effect.stimulus_share > 0.05
    with pytest.raises(ValueError, match="tangent"):
        compare_to_control(summaries[0], summarise_condition(control[0], 60, surrogates=0))


def test_coverage_is_reported(school):
    positions = school[0]
    positions[700:, 0] = np.nan
    summary = summarise_condition(positions, 60, surrogates=19)
    assert_allclose(summary.coverage, [1 / 3, 1, 1, 1, 1], atol=0.02)
    assert "of the windows" in summary.notes[0]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda p: p[:0], "lasted 0.0 s"),
        (lambda p: p[:1], "lasted 0.0 s"),
        (lambda p: p[:300], "lasted 5.0 s"),
        (lambda p: p[:, :1], "One fish"),
        (lambda p: p * np.nan, "In no window"),
        (lambda p: p * 0 + p[0], "at rest"),
        (lambda p: p[0] + np.random.default_rng(0).normal(0, 0.03, p.shape), "at rest"),
    ],
)
def test_what_the_data_cannot_support_is_undefined_and_explained(school, spoil, reason):
    summary = summarise_condition(spoil(school[0]), 60, surrogates=19)
    assert np.isnan(summary.interaction_p) and summary.leader.fish == -1
    assert reason in " ".join(summary.notes)


def test_a_pair_is_tested_for_interaction_but_has_no_leader():
    summary = summarise_condition(steering(2, 0)[0], 60, surrogates=19)
    assert summary.interaction_p == 0.05 and summary.leader.fish == -1
    assert "three fish" in summary.notes[0]
