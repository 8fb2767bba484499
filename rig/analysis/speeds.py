"""Bode and Seitz's speed models, on the same segments as the network."""

from collections.abc import Sequence

import loky
import numpy as np
import polars as pl

from estimator.hmm import NotEnoughData, SpeedAnalysis, Trial, analyse_speeds
from rig.analysis.recording import read_recording
from rig.analysis.sessions import Entry
from rig.analysis.settings import Settings
from rig.errors import UserError
from rig.session.reader import open_session

PATCH = "Periods with a patch are left out of the speed models: fish in one patch share a speed anyway."


def fit_speeds(entries: Sequence[Entry], settings: Settings, threads: int | None) -> SpeedAnalysis:
    """One pooled fit, and one for each condition. By default it uses the cores of wherever it runs."""
    trials = [trial for entry in entries if (trial := _trial(entry, settings))]
    if not trials:
        raise UserError(PATCH)
    try:
        return analyse_speeds(trials, settings.speeds, workers=threads or loky.cpu_count(), progress=False)
    except NotEnoughData as reason:
        raise UserError(str(reason)) from None
    except ValueError as error:
        raise UserError(f"The speed models can't be fitted: {error}.") from None


def speed_tables(speeds: SpeedAnalysis) -> dict[str, pl.DataFrame]:
    """Where a table has rows without a condition, those are of the pooled fit."""
    tables = {
        "speed_tests": speeds.test_table(),
        "speed_models": speeds.model_table(),
        "speed_parameters": speeds.parameter_table(),
        "speed_refits": speeds.robustness.refits,
        "speed_steps": speeds.robustness.steps,
        "speed_states": speeds.occupancy.samples.rename({"trial": "session"}),
        "social_share_by_fish": speeds.occupancy.by_fish.rename({"trial": "session"}),
        "social_share": speeds.occupancy.by_condition,
    }
    return {name: table.fill_nan(None) for name, table in tables.items() if len(table)}


def _trial(entry: Entry, settings: Settings) -> Trial | None:
    recording = read_recording(open_session(entry.folder), settings)
    labels = np.full(len(recording.times), "", object)
    for segment in recording.segments:
        if not segment.patch:
            labels[recording.frames(segment)] = segment.condition
    if not labels.any():
        return None
    return Trial(recording.positions, entry.manifest.fps, recording.times, labels, entry.name, entry.group)
