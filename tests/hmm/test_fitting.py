import itertools
import json

import numpy as np
import pytest
from scipy import optimize, stats

import estimator
from benchmarks.hmm_simulation import draw_rows
from estimator.hmm import NotEnoughData, fit_speed_hmm
from estimator.hmm.decoding import posterior, viterbi
from estimator.hmm.likelihood import evaluate, prepare
from estimator.hmm.parameters import SIZES, pack, unpack
from estimator.hmm.resolution import smallest_step

TRUTH = {
    "mu": [12.0, 3.0],
    "sd": [5.0, 1.5, 0.8],
    "G": [[0.85, 0.05, 0.1], [0.06, 0.86, 0.08], [0.1, 0.1, 0.8]],
    "seg": 40,
}


def draw(count=3000, seed=0):
    return draw_rows(TRUTH, count, np.random.default_rng(seed))[:3]


def random_model(model, rng, floor=0.01):
    transitions = rng.dirichlet(np.ones(model), model)
    return pack(rng.uniform(1, 12, min(model, 2)), rng.uniform(0.5, 6, model), transitions, floor)


@pytest.mark.parametrize("species", ["guppy", "stickleback"])
@pytest.mark.parametrize("model", [1, 2, 3])
def test_agrees_with_r(shared_data, species, model):
    folder = shared_data / "speed-hmm"
    table = np.genfromtxt(folder / f"{species}.csv", delimiter=",", names=True)
    reference = json.loads((folder / "reference.json").read_text())[species][f"model{model}"]
    fit = estimator.fit_speed_hmm(table["speed"], table["neighbour_speed"], table["segment"], model=model)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(reference["log_likelihood"], abs=1e-3)
    assert fit.aic == pytest.approx(2 * SIZES[model] - 2 * reference["log_likelihood"], abs=2e-3)
    for name in ("means", "sds", "transitions"):
        np.testing.assert_allclose(getattr(fit, name), reference[name], rtol=1e-3, atol=1e-3)
    np.testing.assert_array_equal(fit.states, table[f"viterbi{model}"] if model > 1 else 1)


@pytest.mark.parametrize("model", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_recursions_equal_a_sum_over_every_path(model, seed):
    rng = np.random.default_rng(seed)
    speed, neighbour = rng.gamma(2, 3, (2, 6))
    first, theta = np.array([1, 0, 0, 1, 1, 0], bool), random_model(model, rng)
    rows = prepare(speed, neighbour, first, 0.01)
    means, sds, g = unpack(theta, 0.01)
    start = np.linalg.matrix_power(g, 5000)[0]
    density = [
        stats.gamma.pdf(speed, (mean / sd) ** 2, scale=sd**2 / mean)
        for mean, sd in zip([*means, neighbour], sds, strict=False)
    ]
    paths = np.array(list(itertools.product(range(model), repeat=6)))
    steps = np.where(first, start[paths], g[np.roll(paths, 1, axis=1), paths])
    chances = (steps * np.array(density)[paths, np.arange(6)]).prod(axis=1)

    assert evaluate(rows, theta)[0] == pytest.approx(np.log(chances.sum()), abs=1e-6)
    np.testing.assert_array_equal(viterbi(rows, theta), paths[chances.argmax()] + 1)
    by_state = np.array([chances @ (paths == state) for state in range(3)]).T / chances.sum()
    np.testing.assert_allclose(posterior(rows, theta), by_state, atol=1e-7)


@pytest.mark.parametrize("model", [1, 2, 3])
@pytest.mark.parametrize("segment_rows", [3, 5000])
def test_gradient_equals_finite_differences(model, segment_rows):
    speed, neighbour, _ = draw(5000)
    rows = prepare(speed, neighbour, np.arange(5000) % segment_rows == 0, 0.01)
    theta = random_model(model, np.random.default_rng(model))
    numeric = optimize.approx_fprime(theta, lambda x: evaluate(rows, x)[0], 1e-7)
    np.testing.assert_allclose(evaluate(rows, theta)[1], numeric, rtol=1e-4, atol=0.05)


def test_intervals_cover_the_truth_as_often_as_they_claim():
    true = np.concatenate([TRUTH["mu"], TRUTH["sd"], np.ravel(TRUTH["G"])])
    limits = np.array(
        [fit_speed_hmm(*draw(seed=seed)).parameters()[["low", "high"]].to_numpy() for seed in range(50)]
    )
    assert 0.92 < np.mean((limits[..., 0] < true) & (true < limits[..., 1])) < 0.98


def test_residuals_are_normal_only_under_the_true_model():
    fit = fit_speed_hmm(*draw(20_000))
    assert stats.kstest(fit.pseudo_residuals, "norm").pvalue > 0.01
    assert stats.kstest(fit_speed_hmm(*draw(20_000), model=1).pseudo_residuals, "norm").pvalue < 1e-6


def test_intervals_widen_when_groups_differ():
    speed, neighbour, segment = draw(6000)
    groups = np.arange(6000) // 1000
    pace = 1.15**groups
    fit = fit_speed_hmm(speed * pace, neighbour * pace, segment)
    plain, grouped = (
        table["high"][0] - table["low"][0] for table in (fit.parameters(), fit.parameters(groups))
    )
    assert grouped > 3 * plain


def test_units_change_only_the_scale():
    speed, neighbour, segment = draw()
    cm, px = fit_speed_hmm(speed, neighbour, segment), fit_speed_hmm(37 * speed, 37 * neighbour, segment)
    assert px.log_likelihood == pytest.approx(cm.log_likelihood - len(speed) * np.log(37), abs=1e-3)
    np.testing.assert_allclose(px.sds, 37 * cm.sds, rtol=1e-3)
    np.testing.assert_array_equal(px.states, cm.states)


def test_a_missing_row_is_a_gap():
    speed, neighbour, segment = draw()
    gone = np.random.default_rng(1).random(len(speed)) < 0.1
    with_nan = fit_speed_hmm(np.where(gone, np.nan, speed), neighbour, segment)
    removed = fit_speed_hmm(speed[~gone], neighbour[~gone], (segment + gone.cumsum())[~gone])
    assert with_nan.log_likelihood == removed.log_likelihood
    np.testing.assert_array_equal(with_nan.states[~gone], removed.states)
    assert not with_nan.states[gone].any()
    assert np.isnan(with_nan.posterior[gone]).all()


def test_a_fit_cut_short_says_so(monkeypatch):
    from estimator.hmm import fitting, optimiser

    monkeypatch.setattr(optimiser, "MAX_STEPS", 2)
    monkeypatch.setattr(fitting, "maximise", optimiser.maximise.py_func)
    assert not fit_speed_hmm(*draw()).converged


@pytest.mark.parametrize("rest_sd", [0.2, 1.5])
def test_rounding_does_not_fake_sociality(rest_sd):
    rng = np.random.default_rng(2)
    resting = np.repeat(rng.random((2, 2000)) < 0.3, 10, axis=1)
    steps = rng.normal(size=(2, 20_000, 2)) * np.where(resting, rest_sd, 5)[..., None]
    speed, neighbour = 0.17 * np.linalg.norm(steps.round(), axis=-1)
    gain = fit_speed_hmm(speed, neighbour, model=2).aic - fit_speed_hmm(speed, neighbour).aic
    unguarded = [fit_speed_hmm(speed, neighbour, model=model, resolution=1e-3).aic for model in (2, 3)]
    assert gain < 20
    assert unguarded[0] - unguarded[1] > 200


def test_the_grid_is_found_even_when_blurred():
    rng = np.random.default_rng(3)
    steps = rng.normal(0, 3, (5000, 2))
    on_grid = 0.25 * np.linalg.norm(steps.round(), axis=1)
    assert smallest_step(on_grid) == pytest.approx(0.25)
    assert smallest_step(on_grid[on_grid > 1]) == pytest.approx(0.25)
    assert smallest_step(on_grid * rng.uniform(0.96, 1.04, 5000)) == pytest.approx(0.25, rel=0.02)
    assert smallest_step(np.linalg.norm(steps, axis=1)) < 0.002
    assert smallest_step(np.append(rng.normal(10, 1, 5000), 0)) < 0.11


@pytest.mark.parametrize(
    ("speed", "words"),
    [
        ([], "only 0 speeds"),
        (np.arange(20.0), "only 20 speeds"),
        (np.full(500, np.nan), "only 0 speeds"),
        (np.zeros(500), "hardly move"),
        (np.append(np.zeros(497), [1, 1, 2]), "hardly move"),
        (np.full(500, 4.0), "keep to one speed"),
    ],
)
def test_too_little_gets_a_statement(speed, words):
    with pytest.raises(NotEnoughData, match=words):
        fit_speed_hmm(speed, speed)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model": 4}, "model must be"),
        ({"neighbour_speed": None}, "needs neighbour_speed"),
        ({"speed": -np.ones(200)}, r"speed\[0\] is -1"),
        ({"speed": np.ones((100, 2))}, "one value per row"),
        ({"segment": [1, 2]}, "one value per row"),
        ({"segment": np.arange(200) % 5}, "sort the rows"),
        ({"resolution": 0}, "resolution must be"),
        ({"starts": 0}, "starts must be"),
    ],
)
def test_bad_input_is_named(change, words):
    speed, neighbour, segment = draw(200)
    with pytest.raises(ValueError, match=words):
        fit_speed_hmm(**{"speed": speed, "neighbour_speed": neighbour, "segment": segment} | change)
