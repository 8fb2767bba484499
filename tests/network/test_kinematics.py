import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from estimator.kinematics import measure_motion


def straight(times, velocity=(6.0, -8.0)):
    return np.asarray(times)[:, None, None] * velocity + [[5.0, 30.0], [9.0, 31.0]]


def test_it_is_a_centred_moving_average_and_its_difference(school):
    positions = school[0][:200]
    motion = measure_motion(positions, 60)
    average = np.stack([positions[t - 4 : t + 5].mean(axis=0) for t in range(4, 196)])
    assert_allclose(motion.positions[4:195], average[:-1], atol=1e-12)
    assert_allclose(motion.velocities[4:195], np.diff(average, axis=0) * 60, atol=1e-9)


@pytest.mark.parametrize("fps", [10, 15, 28.07, 60])
def test_uneven_times_and_dropped_frames_keep_the_true_velocity(fps):
    rng = np.random.default_rng(0)
    times = ((np.arange(400) + rng.uniform(-0.2, 0.2, 400)) / fps)[rng.random(400) > 0.15]
    motion = measure_motion(straight(times), fps, times)
    known = np.isfinite(motion.speeds)
    assert known.mean() > 0.8
    assert_allclose(motion.speeds[known], 10)
    assert_allclose(motion.positions[known], straight(times)[known])


@pytest.mark.parametrize("mark", [np.nan, np.inf])
def test_a_long_gap_stays_unknown_and_a_short_one_is_spanned(mark):
    positions = straight(np.arange(200) / 60)
    positions[50:80, 0] = positions[120:122, 0] = mark
    speeds = measure_motion(positions, 60).speeds
    assert np.isnan(speeds[50:80, 0]).all()
    assert_allclose(speeds[85:190], 10)


@pytest.mark.parametrize("fault", ["swap", "glitch", "across a gap", "filled in"])
def test_a_jump_is_never_a_velocity(fault):
    positions = straight(np.arange(200) / 60)
    positions[100 : 101 if fault == "glitch" else None, 0] += 20
    if fault == "across a gap":
        positions[98:100, 0] = np.nan
    if fault == "filled in":
        positions[96:101, 0] = np.linspace(positions[96, 0], positions[100, 0], 5)
    motion = measure_motion(positions, 60)
    assert motion.jumps[100, 0] and not motion.jumps[:, 1].any()
    assert_allclose(motion.speeds[np.isfinite(motion.speeds)], 10)
    assert np.nanmax(measure_motion(positions, 60, jump_factor=math.inf).speeds) > 100


def test_a_jump_among_frozen_fish_is_not_a_velocity():
    positions = straight(np.zeros(100))
    positions[50:, 0] += 20
    assert np.nanmax(measure_motion(positions, 60).speeds) == 0


def test_a_dart_from_rest_is_kept():
    steps = np.r_[np.zeros(100), 0.8 * 0.9 ** np.arange(40)]
    positions = np.random.default_rng(0).normal(0, 0.002, (140, 2, 2))
    positions[:, 0, 0] += steps.cumsum()
    motion = measure_motion(positions, 60)
    assert motion.jumps.sum() == 1
    assert np.nanmax(motion.speeds) > 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((9, 2)), 60), "shape"),
        ((np.zeros((9, 2, 3)), 60), "shape"),
        ((np.zeros((9, 2, 2)), 0), "fps"),
        ((np.zeros((9, 2, 2)), 60, np.arange(8)), "one per frame"),
        ((np.zeros((3, 2, 2)), 60, [0, 0.1, 0.1]), "frame 2"),
        ((np.zeros((3, 2, 2)), 60, [0, 17, 33]), "not seconds"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        measure_motion(*arguments)
