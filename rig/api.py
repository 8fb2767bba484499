"""For notebooks: labelled tables, fits and plots. `import rig` gives all of it.

Each function imports what it needs when it runs, so that a table doesn't wait for statistics and plotting.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rig.conditions.timeline import EARLY_S, Timeline
from rig.errors import UserError
from rig.export.tables import tables_of
from rig.session.reader import Session, open_session

if TYPE_CHECKING:
    from rig.analysis.fitting import Fit
    from rig.analysis.study import Study
    from rig.report.style import Sheet

Source = Session | str | os.PathLike


def table(session: Source, name: str = "tracks") -> pl.DataFrame:
    """One of the tables that `shoalrig export` writes, from the best tracks, with each row's condition."""
    session = _opened(session).best()
    periods = Timeline(session).periods
    tables = tables_of(session, periods)
    rows = pl.concat(tables[_one_of(name, tables, "table")]).fill_nan(None)
    if "time_s" not in rows.columns or "condition" in rows.columns:
        return rows
    times = rows["time_s"].to_numpy() + EARLY_S
    latest = np.searchsorted([period.start_s for period in periods], times, "right")  # from 1; 0 for none
    within = latest * (times < np.array([np.inf, *(period.end_s for period in periods)])[latest])
    labels = pl.Series("condition", [None, *(period.label for period in periods)], pl.String)
    return rows.insert_column(rows.columns.index("time_s") + 1, labels[within])


def fit(
    session: Source,
    condition: str | None = None,
    settings: Mapping[str, Any] = {},
    *,
    place: int | None = None,
) -> "Fit":
    """The network of one period, trimmed and fitted as a report's is.

    Where a condition came more than once, `place` is the period's number in the session, from 1.
    """
    from rig.analysis.fitting import fit_segment
    from rig.analysis.recording import read_recording
    from rig.analysis.settings import Settings

    chosen = Settings.of(settings)
    recording = read_recording(_opened(session), chosen)
    matches = [s for s in recording.segments if condition in (None, s.condition) and place in (None, s.place)]
    if len(matches) != 1:
        periods = ", ".join(
            f"{segment.condition!r} (place={segment.place})" for segment in recording.segments
        )
        raise UserError(f"Name one period by its condition or its place. This session has {periods}.")
    return fit_segment(recording, matches[0], chosen.network, chosen.surrogates, chosen.seed)


def analyze(
    sessions: Source | Iterable[Source],
    settings: Mapping[str, Any] = {},
    *,
    subjects: str | os.PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Study":
    """What `shoalrig analyze` works out, without writing a file. A folder stands for the sessions in it."""
    from rig.analysis.pool import Pool
    from rig.analysis.settings import Settings
    from rig.analysis.study import analyse_study

    sources = [sessions] if isinstance(sessions, Session | str | os.PathLike) else sessions
    paths = [source.folder if isinstance(source, Session) else Path(source) for source in sources]
    pool = Pool(workers, scheduler)
    return analyse_study(paths, Settings.of(settings), pool, Path(subjects) if subjects else None)


def plot(result: "Study | Fit", name: str, *, cohort: str | None = None) -> "Sheet":
    """One of the report's figures, as a Matplotlib figure. `cohort` is needed if a study has several."""
    from rig.analysis.fitting import Fit
    from rig.report.figures import PLATES, colours_of, draw
    from rig.report.style import Unsupported

    try:
        if isinstance(result, Fit):
            names = [each for each, plate in PLATES.items() if plate.of_one_period]
            return draw(_one_of(name, names, "figure of one period"), result, {})
        cohorts = {each.kind.name: each for each in result.cohorts}
        if cohort is None and len(cohorts) == 1:
            (cohort,) = cohorts
        return draw(
            _one_of(name, PLATES, "figure"), cohorts[_one_of(cohort, cohorts, "cohort")], colours_of(result)
        )
    except Unsupported as reason:
        raise UserError(str(reason)) from None


def _opened(session: Source) -> Session:
    return session if isinstance(session, Session) else open_session(Path(session))


def _one_of(name: str | None, names: Iterable[str], what: str) -> str:
    if name is None or name not in names:
        raise UserError(f"The {what} must be one of {', '.join(map(repr, names))}, not {name!r}.")
    return name
