"""A session's best tracks, cut into the stretches that are analysed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from estimator.hmm.observations import WHOLE_TRIAL
from rig.analysis.settings import Settings
from rig.conditions.timeline import EARLY_S, Period, Timeline
from rig.errors import UserError
from rig.session.reader import Session


class Segment(NamedTuple):
    """The part of one period that is left after trimming. Each is fitted alone."""

    place: int  # of the period in its session, from 1
    period: Period
    start_s: float
    end_s: float
    patch: bool  # one was on show

    @property
    def condition(self) -> str:
        return self.period.label

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True)
class Recording:
    session: Session
    times: np.ndarray
    positions: np.ndarray  # (frames, fish, 2) in the tank
    directions: np.ndarray | None  # of the stimulus at each fish
    segments: list[Segment]

    def frames(self, segment: Segment) -> slice:
        edges = np.searchsorted(self.times, [segment.start_s - EARLY_S, segment.end_s - EARLY_S])
        return slice(*edges.tolist())


def read_recording(session: Session, settings: Settings) -> Recording:
    """A session without conditions is one segment, and is not trimmed."""
    session = session.best()
    paths = session.trajectories()
    if not np.isfinite(paths.positions).any():
        raise UserError(f"No fish was seen in {session.folder}.")
    timeline = Timeline(session)
    periods, directions = timeline.periods, timeline.directions(paths.positions)
    if timeline.source == "none":
        whole = Period(WHOLE_TRIAL, 0.0, session.duration_s, slice(None), False, 0.0, (np.nan, np.nan), None)
        segments = [Segment(1, whole, whole.start_s, whole.end_s, False)]
    else:
        segments = _trimmed(periods, timeline.patch_times(), settings)
    recording = Recording(session, paths.times, paths.positions, directions, segments)
    segments[:] = [segment for segment in segments if len(paths.times[recording.frames(segment)])]
    if not segments:
        why = (
            "nothing is left of its conditions after trimming" if periods else "it ended before any condition"
        )
        raise UserError(f"{session.folder} can't be analysed: {why}.")
    return recording


def _trimmed(periods: list[Period], patch_times: np.ndarray, settings: Settings) -> list[Segment]:
    segments = []
    for place, period in enumerate(periods, 1):
        trim_s = settings.trim_of(period.end_s - period.start_s)
        patch = bool(((patch_times >= period.start_s) & (patch_times < period.end_s)).any())
        segments.append(Segment(place, period, period.start_s + trim_s, period.end_s - trim_s, patch))
    return segments
