import numpy as np
import pytest

from benchmarks.hmm_simulation import Scenario
from estimator.hmm import Settings, Trial, observe


def lanes(fps, seconds=20):
    """Fish in lanes at y = 0, 100 and 300, whose speeds at time t are 1, 2 and 3 times 1 + t / 10."""
    t = np.arange(seconds * fps) / fps
    x = np.outer(t + t**2 / 20, [1, 2, 3])
    return np.stack([x, np.broadcast_to([0.0, 100, 300], x.shape)], axis=-1)


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_rows_hold_the_true_speeds_at_any_frame_rate(fps):
    observations = observe(Trial(lanes(fps), fps))
    pace = 1 + (np.arange(20) + 0.5) / 10
    np.testing.assert_allclose(observations.speed, np.outer([1, 2, 3], pace).ravel(), rtol=0.006)
    np.testing.assert_allclose(observations.neighbour_speed, np.outer([2, 1, 2], pace).ravel(), rtol=0.006)
    np.testing.assert_array_equal(observations.segment, np.repeat([1, 2, 3], 20))
    assert observations.share_kept == 1


@pytest.mark.parametrize("fault", ["unseen", "merged", "dropped frames"])
def test_a_gap_loses_the_moment_and_splits_every_segment(fault):
    positions, times, gap = lanes(10), np.arange(200) / 10, slice(50, 70)
    if fault == "dropped frames":
        positions, times = np.delete(positions, gap, axis=0), np.delete(times, gap)
    else:
        positions[gap, 0] = np.nan if fault == "unseen" else positions[gap, 1]
    observations = observe(Trial(positions, 10, times))
    assert observations.share_kept == 0.9
    assert np.bincount(observations.segment)[1:].tolist() == [5, 13] * 3


def test_conditions_cut_the_trial_and_unlabelled_frames_are_left_out():
    labels = ["a"] * 50 + [None] * 20 + [""] * 30 + ["b"] * 60 + ["a"] * 40
    observations = observe(Trial(lanes(10), 10, conditions=labels))
    assert [(s.condition, len(s.ticks)) for s in observations.stretches] == [("a", 5), ("b", 6), ("a", 4)]
    assert observations.of("b").stretches[0].times[0] == pytest.approx(10.5)


def test_shoals_of_different_sizes_pool_without_meeting():
    trials = [Trial(lanes(10)[:, :2], 10), Trial(5 * lanes(25), 25), Trial(lanes(10)[:, :1], 10)]
    pooled, alone = observe(trials), [observe(trial) for trial in trials]
    np.testing.assert_array_equal(pooled.neighbour_speed, np.concatenate([o.neighbour_speed for o in alone]))
    assert len(pooled.speed) == 100


def test_autocorrelations_equal_numpy():
    (trial,) = Scenario().trials(1, np.random.default_rng(0), seconds=100)
    observations = observe(trial)
    speeds = observations.speeds
    by_frame, by_step = observations.autocorrelations
    assert by_step == pytest.approx(np.corrcoef(speeds[:-1].ravel(), speeds[1:].ravel())[0, 1], abs=0.02)
    assert by_step < 0.9 < by_frame < 1


def test_one_pixel_over_the_smoothing_is_the_resolution():
    trials = Scenario(pixel_cm=0.1, rest_cm_s=0.0).trials(2, np.random.default_rng(0))
    assert observe(trials).resolution == pytest.approx(0.1 / 0.3)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: observe([]), "at least one trial"),
        (lambda: observe(Trial(np.zeros((9, 2)), 10, name="Monday")), "trial Monday: positions"),
        (lambda: observe(Trial(lanes(10), 10, conditions=["a"])), "one per frame"),
        (lambda: observe(Trial(lanes(10), 10, conditions=[""] * 200)), "no frame has a condition"),
        (lambda: observe([Trial(lanes(10), 10, name="x")] * 2), "more than one is called 'x'"),
        (lambda: observe(Trial(lanes(10), 10), Settings(step_s=0.01)), "less than one frame"),
        (lambda: Settings(step_s=0), "step_s"),
        (lambda: Settings(null="swap"), "null must be"),
        (lambda: Settings(surrogates=5), "at least 19"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
