"""A whole study: every session refitted in parallel, then pooled with its own kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from rig.analysis.cohort import Cohort
from rig.analysis.pool import Failed, Pool
from rig.analysis.sessions import Entry, Kind, list_sessions
from rig.analysis.settings import Settings
from rig.analysis.speeds import fit_speeds
from rig.analysis.trial import analyse_trial, fit_example
from rig.errors import UserError


@dataclass(frozen=True, repr=False)
class Study:
    settings: Settings
    cohorts: list[Cohort]  # the largest first
    left_out: dict[str, str]  # why, by session

    def __repr__(self) -> str:
        kinds = "; ".join(f"{len(cohort.entries)} of {cohort.kind.name}" for cohort in self.cohorts)
        return f"<Study of sessions: {kinds}; {len(self.left_out)} left out>"

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Tidy tables by name. Each row names its cohort, and the unit of its lengths."""
        parts: dict[str, list[pl.DataFrame]] = {}
        for cohort in self.cohorts:
            for name, table in cohort.tables.items():
                labels = pl.lit(cohort.kind.name).alias("cohort"), pl.lit(cohort.kind.unit).alias("unit")
                parts.setdefault(name, []).append(
                    table.with_columns(labels).select("cohort", pl.exclude("cohort"))
                )
        settings = [(name, _as_typed(value)) for name, value in self.settings.values().items()]
        return {name: pl.concat(tables) for name, tables in parts.items()} | {
            "left_out": _text_table(self.left_out.items(), "session", "why"),
            "settings": _text_table(settings, "setting", "value"),
        }


def analyse_study(
    paths: Iterable[Path], settings: Settings, pool: Pool, subjects: Path | None = None
) -> Study:
    entries, left_out = list_sessions(paths, subjects)
    by_kind: dict[Kind, list[Entry]] = {}
    for entry in entries:
        by_kind.setdefault(Kind.of(entry.manifest), []).append(entry)

    def speeds_of(members: list[Entry]) -> Callable[[], Any]:
        return partial(fit_speeds, members, settings, pool.workers)

    with pool:
        # The speed models are the longest tasks, so they start first, trusting that every session is sound.
        trials = {entry.name: partial(analyse_trial, entry, settings) for entry in entries}
        done = pool.run("Fitting", {kind: speeds_of(members) for kind, members in by_kind.items()} | trials)
        left_out |= {name: done[name].why for name in trials if isinstance(done[name], Failed)}
        cohorts = [
            Cohort(kind, settings, sound, [done[entry.name] for entry in sound])
            for kind, members in by_kind.items()
            if (sound := [entry for entry in members if entry.name not in left_out])
        ]
        _require_results(cohorts, left_out, settings)
        again = {c.kind: speeds_of(c.entries) for c in cohorts if len(c.entries) < len(by_kind[c.kind])}
        examples = {(c.kind, "example"): partial(fit_example, *c.typical_period(), settings) for c in cohorts}
        done |= pool.run("Finishing", again | examples)
    for cohort in cohorts:
        cohort.speeds, cohort.example = done[cohort.kind], done[cohort.kind, "example"]
    return Study(settings, sorted(cohorts, key=lambda cohort: -len(cohort.entries)), left_out)


def _require_results(cohorts: list[Cohort], left_out: dict[str, str], settings: Settings) -> None:
    if not cohorts:
        reasons = "".join(f"\n  {name}: {why}" for name, why in left_out.items())
        raise UserError(f"No session could be analysed.{reasons}")
    labels = list(dict.fromkeys(label for cohort in cohorts for label in cohort.conditions))
    if settings.control not in (None, *labels):
        raise UserError(f"No condition is called {settings.control!r}. There are {', '.join(labels)}.")


def _as_typed(value: Any) -> str | None:
    """A setting as `--set` takes it."""
    return None if value is None else " ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _text_table(rows: Iterable[tuple], *columns: str) -> pl.DataFrame:
    return pl.DataFrame(list(rows), dict.fromkeys(columns, pl.String), orient="row")
