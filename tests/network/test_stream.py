import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from benchmarks.network_schools import MODERATE_DEG_S, steering
from estimator.network import NetworkSettings, NetworkStream, fit_network
from estimator.network.indices import Indices


def feed(stream, positions, stimulus, start_s=0.0):
    return [stream.step(start_s + t / 60, positions[t], stimulus[t]) for t in range(len(positions))]


@pytest.mark.parametrize(
    "settings",
    [NetworkSettings(), NetworkSettings.preset("kawashima2023"), NetworkSettings(recent_s=0.5, window_s=3)],
)
def test_streaming_equals_batch_on_ragged_input(school, settings):
    rng = np.random.default_rng(0)
    keep = rng.random(2100) > 0.1
    keep[900:1100] = False
    times = 1e5 + ((np.arange(2100) + rng.uniform(-0.3, 0.3, 2100)) / 60)[keep]
    positions, stimulus = (values[keep] for values in school)
    positions[rng.random(positions.shape[:2]) < 0.05] = positions[300:400, 1] = np.nan
    positions[500:, 3] += 9

    stream = NetworkStream(5, 60, settings, units_per_cm=1)
    frames = [stream.step(*frame) for frame in zip(times, positions, stimulus, strict=True)]
    network = fit_network(positions, 60, stimulus, times, settings, units_per_cm=1)
    assert np.isfinite(network.indices.s_att).mean() > 0.5
    for name in ("weights", "stimulus_weights", "influence", "coverage"):
        assert_array_equal([getattr(frame, name) for frame in frames], getattr(network, name))
    for name in Indices._fields:
        assert_array_equal([getattr(frame, name) for frame in frames], getattr(network.indices, name))


def test_nothing_survives_a_reset(school):
    stream = NetworkStream(5, 60)
    first = feed(stream, *school)
    stream.reset()
    for a, b in zip(first, feed(stream, *school), strict=True):
        assert_array_equal(
            [*a.weights.flat, a.h_influ, a.leader_confidence],
            [*b.weights.flat, b.h_influ, b.leader_confidence],
        )


def test_the_leader_is_named_and_dropped_when_the_fish_are_lost(school):
    stream = NetworkStream(5, 60)
    frames = feed(stream, *school)
    assert all(frame.leader == -1 and np.isnan(frame.leader_confidence) for frame in frames[:500])
    assert frames[-1].leader == 2 and frames[-1].leader_confidence > 0.95
    assert feed(stream, school[0] * np.nan, school[1], start_s=35)[-1].leader == -1


def test_equals_have_no_leader():
    schools = [steering(5, seed, MODERATE_DEG_S) for seed in range(6)]
    assert np.mean([[f.leader >= 0 for f in feed(NetworkStream(5, 60), *s)[600:]] for s in schools]) < 0.1


def test_turning_towards_a_patch_is_no_evidence_for_the_fish_under_it(school):
    positions, stimulus = school
    stimulus[:, [0, 1, 3, 4]] = 0
    assert all(frame.leader == -1 for frame in feed(NetworkStream(5, 60), positions, stimulus))


def test_memory_stays_flat(school):
    stream, held = NetworkStream(5, 60), []
    tracemalloc.start()
    for lap in range(3):
        feed(stream, *school, start_s=35 * lap)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] < 1.1 * held[0]


def test_a_refused_frame_leaves_the_stream_as_it_was(school):
    positions, stimulus = (values[:200] for values in school)
    stream = NetworkStream(5, 60)
    feed(stream, positions[:-1], stimulus)
    for frame, message in (
        ((0.0, positions[0]), "increase"),
        ((np.nan, positions[0]), "finite"),
        ((9.0, positions[0, 0]), "positions"),
        ((9.0, positions[0], stimulus[0, 0]), "stimulus"),
    ):
        with pytest.raises(ValueError, match=message):
            stream.step(*frame)
    last = stream.step(199 / 60, positions[-1], stimulus[-1])
    assert_array_equal(last.weights, fit_network(positions, 60, stimulus).weights[-1])


def test_the_live_import_is_light():
    code = "import sys, estimator.network; sys.exit('sklearn' in sys.modules or 'scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
