"""A camera that falls from 60 to 30 fps in mid-trial gives what the full rate would have."""

import tracemalloc

import numpy as np
import pytest

from estimator import fit_network
from estimator.hmm import Trial, observe
from estimator.kinematics import measure_motion
from estimator.network import NetworkSettings, NetworkStream, summarise_condition
from rig.bus.messages import Tracks
from rig.stages.estimation import EstimationStage
from rig.virtual.optics import true_calibration
from rig.virtual.school import School, planted_leader

TIMES = np.arange(1801) / 60
KEPT = np.r_[:600, 600:1801:2]


@pytest.fixture(scope="module")
def swum():
    """Twice as fast in the stretch that the camera films at half its rate, so that a bias would show."""
    school, path = School(4, 1, 40.0, planted_leader(4, ratio=8)), []
    for time_s in TIMES:
        school.step((1 + (time_s >= 10)) / 120, np.zeros((4, 2)))
        path.append(school.positions.copy())
    return np.array(path) + np.random.default_rng(0).normal(0, 0.01, (len(TIMES), 4, 2))


def test_speeds_and_the_speed_models_observations_stay_in_seconds(swum):
    full, slowed = measure_motion(swum, 60), measure_motion(swum[KEPT], 60, TIMES[KEPT])
    assert slowed.speeds[10:-10] == pytest.approx(full.speeds[KEPT][10:-10], abs=1.5)
    assert slowed.speeds[600:-10].mean() == pytest.approx(full.speeds[600:-20].mean(), rel=0.01)
    full, slowed = observe(Trial(swum, 60)), observe(Trial(swum[KEPT], 60, TIMES[KEPT]))
    assert slowed.speed == pytest.approx(full.speed, abs=1.0) and slowed.share_kept == 1
    assert slowed.autocorrelations[0] == pytest.approx(
        observe(Trial(swum[:600], 60)).autocorrelations[0], 1e-3
    )


@pytest.mark.parametrize("numbers", [KEPT, np.arange(len(KEPT))], ids=["missing", "consecutive"])
def test_the_live_network_is_the_batch_one_and_close_to_that_at_the_full_rate(swum, numbers):
    stage, live = EstimationStage(4, 60, NetworkSettings(), true_calibration()), []
    for number, time_s, xy in zip(numbers, TIMES[KEPT], swum[KEPT], strict=True):
        seen = {"positions_px": xy, "positions": xy, "headings": np.zeros(4), "confidence": np.ones(4)}
        live.append(stage.step(Tracks(frame=number, time_s=time_s, arrival_ns=0, **seen), None).weights)
    batch, full = fit_network(swum[KEPT], 60, times=TIMES[KEPT]), fit_network(swum, 60)
    np.testing.assert_allclose(live, batch.weights, atol=1e-9)
    assert batch.weights[600:].mean(axis=0) == pytest.approx(full.weights[600:].mean(axis=0), abs=0.15)
    assert batch.indices.s_att[600:] == pytest.approx(full.indices.s_att[600::2], rel=0.25)


def test_averages_and_chance_levels_count_seconds_not_frames(swum):
    full = summarise_condition(swum, 60, surrogates=19)
    slowed = summarise_condition(swum[KEPT], 60, times=TIMES[KEPT], surrogates=19)
    assert slowed.baselines["speed"] == pytest.approx(full.baselines["speed"], rel=0.01)
    assert slowed.s_att.observed == pytest.approx(full.s_att.observed, rel=0.02)
    assert slowed.s_att.chance == pytest.approx(full.s_att.chance, rel=0.03)
    assert slowed.turning.seconds == pytest.approx(full.turning.seconds, rel=0.02)


def test_a_stream_keeps_its_memory_flat_through_gaps_and_slow_stretches(swum):
    stream, held = NetworkStream(4, 60, NetworkSettings(recent_s=2)), []
    tracemalloc.start()
    for lap in range(4):
        for k in KEPT[300:900]:
            stream.step(60 * lap + TIMES[k], swum[k] * (np.nan if 700 < k < 900 else 1))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[0] + 50_000  # keeping the frames would take a megabyte
