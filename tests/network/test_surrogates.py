import numpy as np
from numpy.testing import assert_array_equal

from estimator.surrogates import draw_shifts, p_value, runs, shift_tracks


def test_shifts_keep_their_distance_around_the_circle():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shifts = np.sort(draw_shifts(100, 5, rng, apart=8))
        assert np.diff(np.r_[shifts, shifts[0] + 100]).min() >= 8


def test_each_fish_keeps_its_own_track():
    shifted = shift_tracks(np.array([[0, 10], [1, 11], [2, 12]]), np.array([0, 1]))
    assert_array_equal(shifted, [[0, 12], [1, 10], [2, 11]])


def test_runs_follow_the_labels():
    assert runs(["C", "C", "S1", "C"]) == [slice(0, 2), slice(2, 3), slice(3, 4)]
    assert runs([]) == []


def test_a_p_value_counts_the_observation_and_ties():
    assert p_value(5, np.zeros(19)) == 0.05
    assert p_value(0, [0, 0, np.nan]) == 1
    assert np.isnan(p_value(np.nan, [1])) and np.isnan(p_value(1, []))
