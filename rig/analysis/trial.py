"""One session boiled down to rows of tables. This is the task that runs in parallel."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rig.analysis.fitting import Fit, chance_shares, fit_segment, mean
from rig.analysis.recording import read_recording
from rig.analysis.sessions import Entry
from rig.analysis.settings import Settings
from rig.errors import UserError
from rig.export.tables import DIRECTION_WORDS
from rig.session.reader import Session, open_session
from rig.session.summary import summarise
from rig.session.totals import Latencies

Row = dict[str, Any]
EXAMPLE_S = 35.0  # a longer time series can't be read on a page
SHARES = ("coordination_share", "stimulus_share", "autonomous_share")
# Columns that may be empty in one session and filled in another.
TYPES = dict.fromkeys(["day", "trial", "why_incomplete", "warnings", "notes", "direction"], pl.String) | (
    dict.fromkeys(["leader", "doubtful_encounters"], pl.Int64)
)


class TrialResult(NamedTuple):
    tables: dict[str, pl.DataFrame]  # sessions, periods, fish and edges
    unfitted: dict[str, str]  # why a preset has no rows


def analyse_trial(entry: Entry, settings: Settings) -> TrialResult:
    session = open_session(entry.folder)
    recording = read_recording(session, settings)
    who = {"session": entry.name, "group": entry.group}
    parts: dict[str, list[pl.DataFrame]] = {"periods": [], "fish": [], "edges": []}
    unfitted = {}
    for number, (preset, network) in enumerate(settings.presets.items()):
        chosen = number == 0  # the second opinion needs no chance levels
        for segment in recording.segments:
            try:
                fit = fit_segment(recording, segment, network, settings.surrogates * chosen, settings.seed)
            except UserError as reason:
                if chosen:
                    raise
                unfitted[preset] = str(reason)
                break
            keys = who | {"condition": segment.condition, "place": segment.place, "preset": preset}
            chance = chance_shares(recording, fit, settings.seed)._asdict()
            period = _period(fit) | {f"{name}_chance": value for name, value in chance.items()}
            parts["periods"].append(_table(keys, [period | {"notes": " ".join(fit.summary.notes) or None}]))
            parts["fish"].append(_table(keys, _fish(fit)))
            if chosen:
                parts["edges"].append(_table(keys, _edges(fit)))
    subjects = {"day": entry.subjects.day, "trial": entry.subjects.trial}
    sessions = _table(who, [subjects | _quality(session) | {"folder": str(entry.folder)}])
    return TrialResult({"sessions": sessions} | {name: pl.concat(p) for name, p in parts.items()}, unfitted)


def fit_example(entry: Entry, place: int, settings: Settings) -> Fit:
    """The best-tracked stretch of one period, frame by frame."""
    recording = read_recording(open_session(entry.folder), settings)
    segment = next(segment for segment in recording.segments if segment.place == place)
    if segment.seconds > EXAMPLE_S:
        all_seen = np.r_[0, np.isfinite(recording.positions).all(axis=(1, 2)).cumsum()]
        starts = np.arange(segment.start_s, segment.end_s - EXAMPLE_S)
        before, after = all_seen[np.searchsorted(recording.times, [starts, starts + EXAMPLE_S])]
        start_s = float(starts[np.argmax(after - before)])
        segment = segment._replace(start_s=start_s, end_s=start_s + EXAMPLE_S)
    fit = fit_segment(recording, segment, settings.network, settings.surrogates, settings.seed)
    return replace(fit, session=entry.name)


def _table(keys: Row, values: list[Row] | Row) -> pl.DataFrame:
    table = pl.DataFrame(values)
    table = table.cast({name: kind for name, kind in TYPES.items() if name in table.columns})
    return table.select(*(pl.lit(value).alias(name) for name, value in keys.items()), pl.all()).fill_nan(None)


def _quality(live: Session) -> Row:
    summary = summarise(live)
    tracked_here = live.manifest.weights is not None and summary.kind != "import"
    return {
        "kind": summary.kind,
        "tracks": summary.best_tracks,
        "fps": float(live.manifest.fps),
        "duration_s": summary.duration_s,
        "frames": summary.frames,
        "dropped_frames": summary.dropped_frames,
        "seen_share": summary.seen_share,
        "doubtful_encounters": summary.doubtful_encounters if tracked_here else None,
        "corrections": summary.corrections,
        **dict(_latencies(summary.latency_ms)),
        "why_incomplete": summary.why_incomplete,
        "warnings": " ".join(dict.fromkeys(summary.warnings)) or None,
    }


def _latencies(latencies: Latencies | None) -> Iterator[tuple[str, float]]:
    for end in ("network", "flip"):
        waits = getattr(latencies, f"frame_to_{end}", None)
        for statistic in ("p50", "p99"):
            yield f"frame_to_{end}_{statistic}_ms", getattr(waits, statistic, math.nan)


def _period(fit: Fit) -> Row:
    segment, summary = fit.segment, fit.summary
    return {
        "pattern": "patch" if segment.patch else "dots" if segment.period.shown else "none",
        "rotation_deg_s": float(segment.period.rotation_deg_s),
        "direction": DIRECTION_WORDS[segment.period.clockwise],
        "start_s": float(segment.start_s),
        "end_s": float(segment.end_s),
        "coverage": summary.group_coverage,
        **{name: mean(shares) for name, shares in zip(SHARES, summary.shares.T, strict=True)},
        "s_att": summary.s_att.observed,
        "s_att_chance": summary.s_att.chance,
        "s_att_upper": summary.s_att.upper,
        "s_stim": summary.s_stim,
        "s_auto": summary.s_auto,
        "h_influ": summary.h_influ,
        "h_stim": summary.h_stim,
        "interaction_p": summary.interaction_p,
        "leader": summary.leader.fish + 1 if summary.leader.fish >= 0 else None,
        "leader_confidence": summary.leader.confidence,
        **summary.baselines,
    }


def _fish(fit: Fit) -> Row:
    summary = fit.summary
    return {
        "fish": np.arange(len(summary.coverage)) + 1,
        "coverage": summary.coverage,
        "jumps": summary.jumps,
        **dict(zip(SHARES, summary.shares.T, strict=True)),
        "influence": summary.influence,
        "stimulus_weight": summary.stimulus_weights,
        "leader_score": summary.leader.scores,
    }


def _edges(fit: Fit) -> Row:
    """How hard `source` pulls on `fish`. Where they are the same fish, that is its autonomous term."""
    fish, source = np.indices(fit.summary.edges.observed.shape).reshape(2, -1) + 1
    columns: Row = {"fish": fish, "source": source}
    for name, edges in (("weight", fit.summary.edges), ("turning_pull", fit.summary.turning_edges)):
        levels = {name: edges.observed, f"{name}_chance": edges.chance, f"{name}_upper": edges.upper}
        columns |= {key: values.ravel() for key, values in levels.items()}
    return columns
