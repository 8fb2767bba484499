"""All of Bode and Seitz's analysis in one call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from .figures import Figures, measure_figures
from .fitting import NotEnoughData
from .observations import Observations, Trial, observe
from .occupancy import Occupancy, measure_occupancy
from .robustness import Robustness, check_robustness
from .settings import Settings
from .social import SocialTest, chance_rows, fit_models, run_social_test
from .workers import Workers


@dataclass(frozen=True, eq=False)
class SpeedAnalysis:
    """In the tables, the rows of the pooled fit have no condition (null)."""

    settings: Settings
    pooled: SocialTest
    by_condition: dict[str, SocialTest]  # each condition fitted and tested alone; empty if there is only one
    unfitted: dict[str, str]  # why a condition has no fit of its own
    occupancy: Occupancy
    figures: Figures
    robustness: Robustness

    @property
    def statement(self) -> str:
        """The pooled finding, in plain sentences."""
        return self.pooled.statement

    @property
    def observations(self) -> Observations:
        return self.pooled.models.observations

    def test_table(self) -> pl.DataFrame:
        """The data behind each test, and its outcome."""
        return self._table(_test_row(test) for test in self._tests.values())

    def model_table(self) -> pl.DataFrame:
        """Each model's fit. `delta_aic` is its gain over the model before."""
        return self._table(_model_rows(test) for test in self._tests.values())

    def parameter_table(self) -> pl.DataFrame:
        """Each model's estimates with their 95% intervals."""
        return self._table(_parameter_rows(test) for test in self._tests.values())

    @property
    def _tests(self) -> dict[str | None, SocialTest]:
        return dict([(None, self.pooled), *self.by_condition.items()])

    def _table(self, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(
            part.select(pl.lit(condition, pl.String).alias("condition"), pl.all())
            for condition, part in zip(self._tests, parts, strict=True)
        )


def analyse_speeds(
    trials: Trial | Sequence[Trial],
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    progress: bool = True,
) -> SpeedAnalysis:
    """Fit the speed models to tracks, test them for social behaviour, and work out the paper's figures.

    Args:
        trials: One recording, or any number to pool.
        workers: Threads for the refits; by default, one for each core. The result doesn't depend on it.
        progress: Whether to show a bar, in a terminal or a notebook.

    Raises:
        NotEnoughData: There is too little to fit, or the fish never move. Its message is fit for a report.
    """
    trials = [trials] if isinstance(trials, Trial) else list(trials)
    settings, pool = settings or Settings(), Workers(workers, progress)
    observations = observe(trials, settings)
    pooled = run_social_test(fit_models(observations), settings, pool)
    by_condition, unfitted = {}, {}
    for condition in observations.conditions if len(observations.conditions) > 1 else ():
        try:
            by_condition[condition] = run_social_test(fit_models(observations.of(condition)), settings, pool)
        except NotEnoughData as reason:
            unfitted[condition] = str(reason)
    occupancy = measure_occupancy(pooled, chance_rows(pooled, settings.seed))
    figures = measure_figures(pooled.models, chance_rows(pooled, settings.seed))
    robustness = check_robustness(trials, pooled.models, figures.speed_edges, settings, pool)
    return SpeedAnalysis(settings, pooled, by_condition, unfitted, occupancy, figures, robustness)


def _test_row(test: SocialTest) -> pl.DataFrame:
    observations = test.models.observations
    by_frame, by_step = observations.autocorrelations
    row = {
        "rows": len(observations.speed),
        "share_kept": observations.share_kept,
        "autocorrelation_frame": by_frame,
        "autocorrelation_step": by_step,
        "delta_aic": test.delta_aic,
        "chance_delta_aic": np.nan if test.null is None else np.median(test.chance[test.null]),
        "null": test.null,
        "p_value": test.p_value,
        "statement": test.statement,
    }
    return pl.DataFrame([row], schema_overrides={"null": pl.String})


def _model_rows(test: SocialTest) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "model": fit.model,
            "parameters": len(fit.theta),
            "log_likelihood": fit.log_likelihood,
            "aic": fit.aic,
            "converged": fit.converged,
        }
        for fit in test.models.fits
    ).with_columns(delta_aic=-pl.col("aic").diff())


def _parameter_rows(test: SocialTest) -> pl.DataFrame:
    observations = test.models.observations
    _, group = np.unique([stretch.group for stretch in observations.stretches], return_inverse=True)
    groups = group[observations.stretch[observations.cells[0]]]
    return pl.concat(
        fit.parameters(groups).select(pl.lit(fit.model).alias("model"), pl.all()) for fit in test.models.fits
    )
