"""The sessions of one kind, pooled."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from estimator.hmm import SpeedAnalysis
from estimator.hmm.observations import WHOLE_TRIAL
from rig.analysis import statistics
from rig.analysis.fitting import Fit
from rig.analysis.pool import Failed
from rig.analysis.sessions import Entry, Kind, natural_order
from rig.analysis.settings import Settings
from rig.analysis.speeds import speed_tables
from rig.analysis.trial import TrialResult


@dataclass
class Cohort:
    kind: Kind
    settings: Settings
    entries: list[Entry]
    results: list[TrialResult] = field(repr=False)
    example: Fit | Failed = field(init=False, repr=False)
    speeds: SpeedAnalysis | Failed = field(init=False, repr=False)

    @property
    def preset(self) -> str:
        return next(iter(self.settings.presets))

    @property
    def unfitted(self) -> dict[str, str]:
        """Why a preset is missing from one session or more."""
        return {preset: why for result in self.results for preset, why in result.unfitted.items()}

    @cached_property
    def pooled(self) -> dict[str, pl.DataFrame]:
        return {name: pl.concat(r.tables[name] for r in self.results) for name in self.results[0].tables}

    def chosen(self, name: str) -> pl.DataFrame:
        """The rows of a table that the chosen preset gave."""
        return self.tables[name].filter(pl.col("preset") == self.preset)

    @cached_property
    def design(self) -> pl.DataFrame:
        """A row for each condition: first those that show nothing, then from slow to fast, then patches."""
        speed = pl.col("rotation_deg_s")
        periods = self.pooled["periods"].filter(pl.col("preset") == self.preset)
        rows = periods.group_by("condition").agg(
            pattern=pl.col("pattern").unique().sort().str.join(" or "),
            rotation_deg_s=speed.median(),
            slowest_deg_s=speed.abs().min(),
            fastest_deg_s=speed.abs().max(),
            direction=pl.col("direction").drop_nulls().unique().sort().str.join(" or "),
            groups=pl.col("group").n_unique(),
            periods=pl.len(),
            mean_place=pl.col("place").mean(),
            mean_seconds=(pl.col("end_s") - pl.col("start_s")).mean(),
        )
        # Without a stimulus to go by, "before" belongs ahead of "after".
        ranks = {
            row["condition"]: (
                row["pattern"] != "none",
                "patch" in row["pattern"],
                round(abs(row["rotation_deg_s"] or 0)),
                row["mean_place"] if row["pattern"] == "none" else 0,
                natural_order(row["condition"]),
                row["condition"],
            )
            for row in rows.iter_rows(named=True)
        }
        order = sorted(ranks, key=ranks.__getitem__)
        return rows.sort(pl.col("condition").cast(pl.Enum(order)))

    @property
    def conditions(self) -> list[str]:
        return self.design["condition"].to_list()

    @property
    def control(self) -> str:
        """Unless one is named, the first. A recording without conditions is no other session's control."""
        if self.settings.control in self.conditions:
            return str(self.settings.control)
        named = [label for label in self.conditions if label != WHOLE_TRIAL]
        return (named or self.conditions)[0]

    @property
    def blank_control(self) -> bool:
        return self.design.filter(condition=self.control)["pattern"].item() == "none"

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        periods, fish = self.pooled["periods"], self.pooled["fish"]
        tests = {
            "conditions": self.design,
            "group_means": statistics.group_means(periods),
            "paired_tests": statistics.paired_tests(periods, self.conditions, self.control),
            "order_effects": statistics.order_effects(periods),
            "paper_tests": statistics.paper_tests(periods, fish, self.conditions),
        }
        return self.pooled | tests | ({} if isinstance(self.speeds, Failed) else speed_tables(self.speeds))

    def typical_period(self) -> tuple[Entry, int]:
        """The session and place of a well-tracked period of the fastest dots whose S_att is the median."""
        periods = self.pooled["periods"].filter(pl.col("preset") == self.preset)
        if (periods["coverage"] > 0).any():
            periods = periods.filter(pl.col("coverage") >= 0.8 * pl.col("coverage").max())
        turning = self.design.filter(pl.col("pattern") == "dots")["condition"].to_list()
        label = [label for label in self.conditions + turning if label in periods["condition"]][-1]
        periods = periods.filter(pl.col("condition") == label).sort("s_att", "session", "place")
        session, place = periods.select("session", "place").row(len(periods) // 2)
        return next(entry for entry in self.entries if entry.name == session), place
