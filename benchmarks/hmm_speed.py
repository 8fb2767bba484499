"""The speed models at the paper's size: beside dynamax, and with all their refits."""

import argparse
import json

import numpy as np
from scipy.optimize import minimize

from benchmarks.hmm_simulation import Scenario, draw_rows, paper_sized
from benchmarks.report import DATA, show
from benchmarks.running import timed
from estimator.hmm import Settings, analyse_speeds, fit_speed_hmm
from estimator.hmm.fitting import fit_model_3


def batch_segments(segment):
    """Row numbers in (segments, length) tables of like lengths, padded with -1.

    Filtering segments side by side is about four times as quick for JAX as one pass over all the rows.
    """
    _, starts, lengths = np.unique(segment, return_index=True, return_counts=True)
    widths = 2 ** np.ceil(np.log2(lengths)).astype(int)
    return [
        np.where(
            np.arange(width) < lengths[widths == width, None],
            starts[widths == width, None] + np.arange(width),
            -1,
        )
        for width in np.unique(widths)
    ]


def fit_with_dynamax(speed, neighbour, segment, two):
    """Model 3 by dynamax's filter, JAX's gradient and L-BFGS: (log-likelihood, seconds).

    It begins at our first start, from the model 2 `two`. Its compilation is not timed.
    """
    import jax
    import jax.numpy as jnp
    from dynamax.hidden_markov_model.inference import hmm_filter

    jax.config.update("jax_enable_x64", True)
    leaving = np.nonzero(~np.eye(3, dtype=bool))

    def cost(theta, speed, neighbour, batches):
        variances = jnp.exp(2 * theta[2:5])
        densities = jnp.column_stack(
            [
                jax.scipy.stats.gamma.logpdf(speed, mean**2 / variance, scale=variance / mean)
                for mean, variance in zip([*jnp.exp(theta[:2]), neighbour], variances, strict=True)
            ]
        )
        steps = jax.nn.softmax(jnp.zeros((3, 3)).at[leaving].set(theta[5:]), axis=1)
        start = jnp.linalg.solve((jnp.eye(3) - steps + 1).T, jnp.ones(3))
        each = jax.vmap(lambda rows: hmm_filter(start, steps, rows).marginal_loglik)
        return -sum(each(jnp.where(rows[..., None] < 0, 0.0, densities[rows])).sum() for rows in batches)

    steps = np.vstack([np.column_stack([0.95 * two.transitions, [0.05, 0.05]]), [0.2, 0.2, 0.6]])
    odds = steps / steps.diagonal()[:, None]
    theta = np.log([*two.means, *two.sds, 0.15 * speed.std(), *odds[leaving]])
    data = jax.device_put((speed, neighbour, batch_segments(segment)))
    compiled = jax.jit(jax.value_and_grad(cost)).lower(theta, *data).compile()
    end, seconds = timed(
        minimize, lambda x: jax.device_get(compiled(x, *data)), theta, jac=True, method="L-BFGS-B"
    )
    return -end.fun, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refits", type=int, default=100, help="surrogates, and as many robustness refits")
    refits = parser.parse_args().refits
    rng = np.random.default_rng(2027)
    small = Scenario(social=0.1).trials(1, rng)
    analyse_speeds(small, progress=False)  # compiles

    truth = json.loads((DATA / "speed-hmm" / "generating_parameters.json").read_text())["guppy"]
    data = draw_rows(truth, truth["N"], rng)[:3]
    _, all_starts = timed(fit_speed_hmm, *data)
    two = fit_speed_hmm(*data, model=2)
    ours, one_start = timed(fit_model_3, two.rows, two, starts=1)
    theirs, peer = fit_with_dynamax(*data, two)
    rows = [
        (
            "Model 3 on 445,332 rows, all starts, with the model 2 behind them",
            f"{all_starts:.2f} s",
            "at most 3 s",
        ),
        ("One start", f"{one_start:.2f} s", ""),
        ("dynamax from that start", f"{peer:.1f} s, {peer / one_start:.0f}× as long", "at least 50×"),
        ("Our log-likelihood less dynamax's", f"{ours.log_likelihood - theirs:+.4f}", "no lower"),
    ]

    settings = Settings(surrogates=refits, robustness_refits=refits)
    _, seconds = timed(analyse_speeds, paper_sized(Scenario(social=0.02), rng), settings, workers=2)
    what = f"From tracks, 445,332 rows: {refits} surrogates, {refits} refits, two workers"
    rows.append((what, f"{seconds:.0f} s", "at most 300 s for 100"))
    rows.append(("From tracks, one condition of one trial", f"{timed(analyse_speeds, small)[1]:.2f} s", ""))
    trials = Scenario(social=0.1, doubling=True).trials(9, rng)
    (one, alone), (two, shared) = (timed(analyse_speeds, trials, workers=count) for count in (1, 2))
    same = one.test_table().equals(two.test_table()) and one.robustness.refits.equals(two.robustness.refits)
    rows.append(
        ("From tracks, two conditions of nine trials", f"{alone:.1f} s; two workers, {shared:.1f} s", "")
    )
    rows.append(("One worker and two agree", "exactly" if same else "NO", "exactly"))
    show("Speed of the speed models", rows)


if __name__ == "__main__":
    main()
