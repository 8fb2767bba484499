"""The paper's two checks of model 3: with less data, and with another step between samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..kinematics import Floats
from .figures import speeds_by_state
from .fitting import NotEnoughData, refit
from .likelihood import subset
from .observations import Trial, observe
from .result import SOCIAL
from .settings import Settings
from .social import Models, fit_models
from .workers import Workers

DROPPED = 0.3


@dataclass(frozen=True, eq=False)
class Robustness:
    refits: (
        pl.DataFrame
    )  # one row for each fit without a random 30% of the rows: converged, and every estimate
    steps: pl.DataFrame  # step_s, rows, delta_aic, viterbi (the social share), converged, and every estimate
    speeds_by_state: dict[float, Floats]  # figure 4 at each step, on the same bins
    unfitted: dict[float, str]  # why a step has no fit


def check_robustness(
    trials: Sequence[Trial], models: Models, edges: Floats, settings: Settings, workers: Workers
) -> Robustness:
    rows = models.three.rows

    def without_some(number: int) -> dict[str, float]:
        rng = np.random.default_rng([settings.seed, number, 1])
        fit = refit(subset(rows, rng.permutation(len(rows.speed)) >= DROPPED * len(rows.speed)), models.three)
        return {"converged": fit.converged, **fit.estimates}

    steps = sorted({settings.step_s, *settings.other_steps_s})

    def at_step(number: int) -> Models | str:
        if steps[number] == settings.step_s:
            return models
        if steps[number] * min(trial.fps for trial in trials) < 1:
            return "The step is shorter than a frame."
        try:
            return fit_models(observe(trials, replace(settings, step_s=steps[number])))
        except NotEnoughData as reason:
            return str(reason)

    refits = workers.map("Speed models: refits", without_some, settings.robustness_refits)
    outcomes = dict(zip(steps, workers.map("Speed models: other steps", at_step, len(steps)), strict=True))
    fitted = {step: outcome for step, outcome in outcomes.items() if isinstance(outcome, Models)}
    return Robustness(
        refits=pl.DataFrame(refits),
        steps=pl.DataFrame(
            {
                "step_s": float(step),
                "rows": len(each.three.states),
                "delta_aic": each.delta_aic,
                "viterbi": float(np.mean(each.three.states == SOCIAL)),
                "converged": each.three.converged,
                **each.three.estimates,
            }
            for step, each in fitted.items()
        ),
        speeds_by_state={step: speeds_by_state(each.three, edges) for step, each in fitted.items()},
        unfitted={step: outcome for step, outcome in outcomes.items() if isinstance(outcome, str)},
    )
