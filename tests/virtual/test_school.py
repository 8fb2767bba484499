import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.network_schools import steering
from estimator.baselines import nearest_neighbour
from estimator.network import fit_network
from rig.virtual.school import School, planted_leader


def swim(school, seconds=30, fps=60):
    positions, headings, bends = [], [], []
    for _ in range(seconds * fps):
        school.step(1 / fps, np.zeros_like(school.positions))
        positions.append(school.positions)
        headings.append(school.headings)
        bends.append(school.bends)
    return np.array(positions), np.array(headings), np.array(bends)


def test_a_seed_fixes_the_school():
    first, again, other = (swim(School(5, seed), 3)[0] for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("fish", "size_cm", "fps"), [(1, 40, 60), (5, 40, 60), (5, 20, 10), (30, 60, 30)])
def test_fish_stay_in_the_tank_and_swim_as_tetras_do(fish, size_cm, fps):
    positions, headings, bends = swim(School(fish, 0, size_cm), fps=fps)
    assert positions.min() > 0 and positions.max() < size_cm
    steps = np.diff(positions, axis=0)
    speeds = np.linalg.norm(steps, axis=-1) * fps
    assert 5 < np.median(speeds) < 12
    assert np.percentile(speeds, 90) > 1.5 * np.percentile(speeds, 10)
    assert np.cos(np.arctan2(steps[..., 1], steps[..., 0]) - headings[1:]).mean() > 0.95
    turns = np.sin(np.diff(headings, axis=0))
    assert np.abs(bends).max() <= 1.6 and np.corrcoef(turns.ravel(), bends[1:].ravel())[0, 1] > 0.3


def test_they_school_and_cross_now_and_then():
    together = nearest_neighbour(swim(School(5, 0), 60)[0])[1]
    apart = nearest_neighbour(swim(School(5, 0, influence=np.zeros((5, 5))), 60)[0])[1]
    assert together.mean() < apart.mean() / 2
    assert 0 < (together < 1).mean() < 0.1


def test_faster_dots_draw_a_stronger_response():
    def s_stim(deg_s):
        schools = (steering(5, seed, deg_s) for seed in range(4))
        return np.nanmean([fit_network(positions, 60, dots).indices.s_stim for positions, dots in schools])

    assert (np.diff([s_stim(deg_s) for deg_s in (0, 17.16, 34.32, 68.64)]) > 1).all()


def test_a_planted_leader_pulls_harder():
    influence = planted_leader(4, leader=1, ratio=8)
    assert_allclose(influence[0], [0, 0.8, 0.1, 0.1])
    assert_allclose(influence.sum(axis=1), 1)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="5×5"):
        School(5, 0, influence=np.ones((4, 4)))
    with pytest.raises(ValueError, match="flow"):
        School(5, 0).step(0.01, np.zeros((4, 2)))
