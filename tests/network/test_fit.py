from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy

import estimator
from benchmarks import network_reference as reference
from benchmarks.network_accuracy import chase_auc
from benchmarks.network_schools import ring_trial
from estimator.network import NetworkSettings, fit_network

PRESETS = [pytest.param(NetworkSettings.preset(name), id=name) for name in ("default", "kawashima2023")]
PRESET = NetworkSettings.preset("kawashima2023")
FILLED = 9 + 6 + 60 - 1  # smoothing, lag and window at 60 fps


def assert_optimal(positions, fps, stimulus, settings, units_per_cm):
    for windows in reference.fitted_windows(positions, fps, stimulus, settings, units_per_cm):
        solved = np.flatnonzero(~reference.at_rest(windows))
        assert len(solved) > len(positions) / 2
        assert reference.violation(windows)[solved].max() < 1e-8
        assert max(reference.excess_over_sklearn(windows, k) for k in solved[::400]) < 1e-12


@pytest.mark.parametrize("settings", PRESETS)
def test_every_window_is_optimal(school, settings):
    assert_optimal(school[0], 60, school[1], settings, 1.0)


@pytest.mark.parametrize("settings", PRESETS)
@pytest.mark.usefixtures("shared_data")
def test_every_window_of_real_tracks_with_gaps_is_optimal(settings):
    assert_optimal(ring_trial("trial1_with_gaps")[12_000:15_000], 15, None, settings, 9.2)


@pytest.mark.parametrize("seed", range(4))
def test_degenerate_windows_are_solved_too(seed):
    """Without noise, with more columns than rows, and with fish all but in a line."""
    rng = np.random.default_rng(seed)
    times = np.arange(150)[:, None, None] / 15
    positions = (
        rng.normal(size=(20, 2)) * [30, 0.01] + times * [8, 0] + np.sin(times * rng.normal(size=(20, 2)))
    )
    assert_optimal(positions, 15, None, NetworkSettings(window_s=0.3), None)


@pytest.mark.parametrize(
    ("case", "published", "target"), [("C1", 0.985, 0.99), ("C2", 0.985, 0.99), ("C3", 0.879, 0.96)]
)
def test_the_published_benchmark(case, published, target):
    assert chase_auc(case, PRESET, 200) == pytest.approx(published, abs=0.02)
    assert chase_auc(case, NetworkSettings(), 100) >= target


def pursuit():
    """Fish 0 circles, fish 1 heads for it at 4 cm/s with a lag of 0.1 s, and fish 2 has its own way."""
    angle = np.arange(900) / 60 * 1.2
    positions = np.zeros((900, 3, 2))
    positions[:, 0] = 10 * np.c_[np.cos(angle), np.sin(angle)]
    positions[:, 2] = np.c_[angle * 2 - 15, np.full(900, 14)]
    for t in range(899):
        towards = np.subtract(*positions[max(t - 6, 0), :2])
        positions[t + 1, 1] = positions[t, 1] + 4 / 60 * towards / np.linalg.norm(towards)
    return positions


@pytest.mark.parametrize("fault", ["none", "dropped frames", "half the rate", "brief gaps", "glitches"])
def test_a_known_pull_is_recovered(fault):
    positions, keep = pursuit(), np.ones(900, bool)
    if fault == "dropped frames":
        keep = np.random.default_rng(0).random(900) > 0.2
    if fault == "half the rate":
        keep[::2] = False
    if fault == "brief gaps":
        positions[np.arange(900) % 100 > 88, 0] = np.nan
    if fault == "glitches":
        positions[50::97, 1] += 25
    weights = estimator.fit_network(positions[keep], 60, times=np.flatnonzero(keep) / 60).weights[100:]
    assert_allclose(weights[:, 1, 0], 4, atol=0.25)
    assert weights[:, 1, 1:].max() < 0.25
    assert_allclose(weights[:, 2], np.broadcast_to([0, 0, 2.4], weights[:, 2].shape), atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_turning_mirroring_rescaling_and_relabelling_change_nothing_else(school, seed):
    positions, stimulus = (values[:600] for values in school)
    rng = np.random.default_rng(seed)
    turn, scale, order = (
        np.linalg.qr(rng.normal(size=(2, 2)))[0],
        10 ** rng.uniform(-3, 3),
        rng.permutation(5),
    )
    turn[:, 0] *= (-1) ** seed
    before = fit_network(positions, 60, stimulus)
    after = fit_network((positions[:, order] @ turn + 500) * scale, 60, stimulus[:, order] @ turn)
    assert_allclose(after.weights / scale, before.weights[:, order][:, :, order], atol=1e-6)
    assert_allclose(after.stimulus_weights / scale, before.stimulus_weights[:, order], atol=1e-6)


def test_the_preset_converts_its_input_and_never_guesses_the_scale(school):
    in_cm = fit_network(school[0], 60, settings=PRESET, units_per_cm=1).weights
    in_px = fit_network(school[0] * 9.2, 60, settings=PRESET, units_per_cm=9.2).weights
    assert_allclose(in_px / 9.2, in_cm, atol=1e-7)
    with pytest.raises(ValueError, match="units_per_cm"):
        fit_network(school[0], 60, settings=PRESET)


def test_weights_wait_for_a_full_window_and_never_see_the_future(school):
    weights = fit_network(school[0], 60).weights
    assert np.isnan(weights[:FILLED]).all() and np.isfinite(weights[FILLED:]).all()
    assert_array_equal(fit_network(school[0][:300], 60).weights, weights[:300])


def test_the_indices_follow_the_papers_equations(school):
    network = fit_network(school[0], 60, school[1], settings=NetworkSettings(recent_s=5))
    weights, stimulus = network.weights[FILLED:], network.stimulus_weights[FILLED:]
    edges = weights * (1 - np.eye(5))
    influence, indices = edges.sum(axis=1), network.indices
    assert_allclose(network.influence[FILLED:], influence)
    assert_allclose(indices.s_att[FILLED:], edges.sum(axis=(1, 2)))
    assert_allclose(indices.s_stim[FILLED:], stimulus.sum(axis=1))
    assert_allclose(indices.s_auto[FILLED:], np.trace(weights, axis1=1, axis2=2))
    for values, whole, recent in (
        (influence, indices.h_influ, indices.h_influ_recent),
        (stimulus, indices.h_stim, indices.h_stim_recent),
    ):
        total = values.sum(axis=1, keepdims=True)
        shares = values / np.where(total > 0, total, np.inf)
        assert whole[-1] == pytest.approx(entropy(shares.mean(axis=0), base=5))
        assert recent[-1] == pytest.approx(entropy(shares[-300:].mean(axis=0), base=5))
    assert_allclose(network.shares[FILLED:, :, 1], stimulus / (weights.sum(axis=2) + stimulus))
    assert_allclose(network.shares[FILLED:].sum(axis=2), 1)


def test_without_a_stimulus_its_indices_are_undefined(school):
    for stimulus in (None, np.zeros_like(school[1])):
        network = fit_network(school[0], 60, stimulus)
        assert np.isnan([network.indices.s_stim, network.indices.h_stim]).all()
        assert_allclose(np.nansum(network.shares[FILLED:], axis=2), 1)


def test_a_patch_gives_only_its_own_fish_a_stimulus_weight(school):
    positions, stimulus = school
    stimulus[:, 1:] = 0
    weights = fit_network(positions, 60, stimulus).stimulus_weights[FILLED:]
    assert weights[:, 0].mean() > 1 and (weights[:, 1:] == 0).all()


def test_a_missing_fish_has_no_edges_and_voids_the_group_sums(school):
    positions, stimulus = school
    whole = fit_network(positions, 60, stimulus)
    positions[600:900, 3] = stimulus[600:900, 3] = np.nan
    network, others = fit_network(positions, 60, stimulus), [0, 1, 2, 4]
    assert network.coverage[800, 3] == pytest.approx(0)
    assert np.isnan(network.weights[800, 3]).all() and np.isnan(network.weights[800, :, 3]).all()
    assert np.isfinite(network.weights[800][np.ix_(others, others)]).all()
    assert np.isnan([index[630:950] for index in network.indices[:3]]).all()
    assert_allclose(network.weights[1000:], whole.weights[1000:], atol=1e-6)


def test_frozen_fish_have_no_edges(school):
    positions = school[0][:900]
    positions[300:] = positions[300]
    network = fit_network(positions, 60)
    assert (network.weights[400:] == 0).all()
    assert np.isnan(network.shares[400:]).all()
    noise = np.random.default_rng(0).normal(0, 0.03, positions.shape)
    network = fit_network(positions[300] + noise, 60)
    assert (network.weights[FILLED:] == 0).all() and np.isnan(network.indices.h_influ).all()


def test_two_fish_at_one_point_do_not_pull_on_each_other(school):
    positions = school[0]
    positions[:, 1] = positions[:, 0] * (1 + 1e-15)
    weights = fit_network(positions, 60).weights[FILLED:]
    assert np.isfinite(weights).all() and (weights[:, [0, 1], [1, 0]] == 0).all()


def test_one_fish_has_no_network(school):
    indices = fit_network(school[0][:, :1], 60, school[1][:, :1]).indices
    assert np.isnan([indices.s_att, indices.h_influ, indices.h_stim]).all()
    assert np.isfinite(indices.s_stim[FILLED:]).all()


@pytest.mark.parametrize(
    "change", [{"window_s": 0}, {"lag_s": -1}, {"ridge": np.nan}, {"penalty": "l1"}, {"leader_s": "30"}]
)
def test_a_bad_setting_is_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        replace(NetworkSettings(), **change)
