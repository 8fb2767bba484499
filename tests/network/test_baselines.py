import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from estimator import baselines
from estimator.kinematics import measure_motion


def test_a_clockwise_mill():
    times = np.arange(120) / 60
    angle = np.radians(30) * times[:, None] + np.arange(6) * np.pi / 3  # with y down, this is clockwise
    positions = 20 + 10 * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    dots = baselines.clockwise_tangent(positions, (20, 20))
    measures = baselines.measure_baselines(measure_motion(positions, 60), dots, (20, 20))
    expected = {
        "polarisation": 0,
        "rotation": 1,
        "speed": 10 * np.radians(30),
        "neighbour_distance": 10,
        "neighbour_alignment": 0.5,
        "stimulus_alignment": 1,
        "angular_speed_deg_s": 30,
    }
    for name, values in measures.items():
        assert_allclose(values[10:-10], expected[name], atol=0.01, err_msg=name)


def test_the_nearest_neighbour_agrees_with_a_tree():
    positions = np.random.default_rng(0).normal(size=(5, 9, 2))
    index, distance = baselines.nearest_neighbour(positions)
    for t, frame in enumerate(positions):
        their_distance, their_index = KDTree(frame).query(frame, [2])
        assert_array_equal(index[t], their_index[:, 0])
        assert_allclose(distance[t], their_distance[:, 0])


def test_group_measures_need_the_whole_group(school):
    positions = school[0][:100]
    positions[30:70, 1] = np.nan
    for tracks in (positions, positions[:, :1]):
        measures = baselines.measure_baselines(measure_motion(tracks, 60))
        assert np.isfinite(measures.pop("speed")[50, 0])
        assert all(np.isnan(values[50]).all() for values in measures.values())
