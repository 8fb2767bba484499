"""Who was in the social state, and when."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import stats

from ..kinematics import Floats
from .decoding import posterior
from .intervals import LEVEL
from .likelihood import Rows
from .observations import nearest_index
from .result import SOCIAL
from .social import SocialTest

SHARES = ("social", "viterbi", "chance", "excess")


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Shares of time in the social state, all under the one pooled model 3, so that they can be compared.

    `social` averages the posterior probability, and `viterbi` counts the likeliest path, as the paper does.
    `chance` is `social` with surrogate neighbours (NaN where no null holds); `excess` is the difference.
    """

    # One row per fish and moment: trial, group, condition, frame, time_s, fish (from 1), speed,
    # neighbour_speed, state, social, chance.
    samples: pl.DataFrame
    step_s: float

    @property
    def by_fish(self) -> pl.DataFrame:
        return self._shares("trial", "group", "condition", "fish")

    @property
    def by_trial(self) -> pl.DataFrame:
        return self._shares("trial", "group", "condition")

    @property
    def by_condition(self) -> pl.DataFrame:
        """Means over groups, with 95% t intervals for `social` and `excess` (NaN for a single group)."""
        table = (
            self._shares("group", "condition")
            .group_by("condition", maintain_order=True)
            .agg(
                pl.len().alias("groups"),
                pl.col("rows").sum(),
                pl.col(SHARES).mean(),
                pl.col("social", "excess").std().fill_null(np.nan).name.suffix("_sd"),
            )
        )
        groups = table["groups"].to_numpy().astype(float)
        reach = pl.Series(stats.t.ppf((1 + LEVEL) / 2, groups - 1) / np.sqrt(groups))
        return table.with_columns(
            (pl.col(share) + sign * reach * pl.col(f"{share}_sd")).clip(least, 1).alias(f"{share}_{side}")
            for share, least in (("social", 0), ("excess", -1))
            for sign, side in ((-1, "low"), (1, "high"))
        ).drop("social_sd", "excess_sd")

    def timeline(self, trial: str, times: ArrayLike) -> Floats:
        """(times, fish) probability of the social state, to set beside the network's indices.

        Each time takes the sample within half a step of it, or NaN if there is none.
        """
        samples = self.samples.filter(pl.col("trial") == str(trial)).sort("time_s", "fish")
        if samples.is_empty():
            raise ValueError(f"no usable moment belongs to a trial called {trial!r}")
        sampled = samples["time_s"].unique(maintain_order=True).to_numpy()
        wanted = np.asarray(times, dtype=float)
        nearest = nearest_index(sampled, wanted)
        close = np.abs(sampled[nearest] - wanted) <= self.step_s * (0.5 + 1e-9)
        return np.where(
            close[:, None], samples["social"].to_numpy().reshape(len(sampled), -1)[nearest], np.nan
        )

    def _shares(self, *keys: str) -> pl.DataFrame:
        return self.samples.group_by(keys, maintain_order=True).agg(
            pl.len().alias("rows"),
            pl.col("social").mean(),
            (pl.col("state") == SOCIAL).mean().alias("viterbi"),
            pl.col("chance").mean(),
            (pl.col("social") - pl.col("chance")).mean().alias("excess"),
        )


def measure_occupancy(test: SocialTest, surrogates: Iterable[Rows]) -> Occupancy:
    observations, fit = test.models.observations, test.models.three
    stretches, (moment, fish) = observations.stretches, observations.cells
    total, count = np.zeros(len(moment)), 0
    for rows in surrogates:
        total, count = total + posterior(rows, fit.theta)[:, SOCIAL - 1], count + 1
    labels = pl.DataFrame(
        [(stretch.trial, stretch.group, stretch.condition) for stretch in stretches],
        ["trial", "group", "condition"],
        orient="row",
    )[observations.stretch[moment]]
    untestable = labels["condition"].is_in(test.design.untestable).to_numpy()
    samples = labels.with_columns(
        frame=np.concatenate([stretch.frames for stretch in stretches])[moment],
        time_s=np.concatenate([stretch.times for stretch in stretches])[moment],
        fish=fish + 1,
        speed=observations.speed,
        neighbour_speed=observations.neighbour_speed,
        state=fit.states,
        social=fit.posterior[:, SOCIAL - 1],
        chance=np.where(untestable, np.nan, total / max(count, 1)),
    )
    return Occupancy(samples, observations.step_s)
