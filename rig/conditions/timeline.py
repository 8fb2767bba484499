"""A session's conditions as an analysis should take them."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from rig.bus.messages import Stimulus
from rig.conditions.file import CONDITIONS, read_conditions, require_overlap, schedule_of
from rig.session.clocks import camera_pace
from rig.session.reader import Columns, Session
from stimulus.fields import Field, Patch, Rotation
from stimulus.protocol import INTERLUDES
from stimulus.schedule import Step

EARLY_S = 1e-6  # a frame this much before a start belongs to it: files round their times


class Period(NamedTuple):
    """One stretch of one condition. A label can come back in a later period."""

    label: str
    start_s: float
    end_s: float
    frames: slice  # of the session's trajectories
    shown: bool  # False for a control
    rotation_deg_s: float  # the median, positive clockwise; 0 for a control, NaN if unknown or no rotation
    centre: tuple[float, float]  # of the rotation, in the tank; NaN for a patch
    clockwise: bool | None  # of the directions, which a control has too; None for a patch


class Timeline:
    """The conditions in the session's conditions.csv if it has one, and otherwise those recorded."""

    def __init__(self, session: Session) -> None:
        self._session, self._typed = session, _typed_steps(session)

    @property
    def source(self) -> Literal["file", "recording", "none"]:
        if self._typed is not None:
            return "file"
        return "recording" if self._session.count(Stimulus) else "none"

    @cached_property
    def periods(self) -> list[Period]:
        """In order. Acclimation, rests and pauses test nothing, and are left out."""
        if self._typed is None:
            periods = self._recorded_periods()
        else:
            periods = [_typed_period(self._session, step) for step in self._typed]
        return [p for p in periods if p.label.lower() not in INTERLUDES and p.start_s < p.end_s]

    def directions(self, positions: np.ndarray) -> np.ndarray | None:
        """The stimulus at each fish as a unit vector, or None if there never was one.

        `positions` is (frames, fish, 2) in the tank, with a row for each of `session.times`. A control has
        directions too, those of the rotation beside it, so that fish that mill anyway can be told apart.
        """
        if self._typed is None:
            return self.recorded_directions(positions)
        if (schedule := schedule_of(self._typed)) is None:
            return None
        starts = [step.start_s for step in schedule.steps]
        return _directions(self._session, positions, starts, [schedule.at(start_s)[1] for start_s in starts])

    def recorded_directions(self, positions: np.ndarray) -> np.ndarray | None:
        """Those that the recorded networks were fitted to, whatever the file says."""
        return _directions(self._session, positions, self._pace * self._shown["time_s"], self._shown["field"])

    def patch_times(self) -> np.ndarray:
        patch = np.array([isinstance(each, Patch) and each.visible for each in self._shown["field"]], bool)
        return self._pace * self._shown["time_s"][patch]

    @cached_property
    def _shown(self) -> Columns:
        return self._session.columns(Stimulus, "time_s", "step", "field")

    @cached_property
    def _pace(self) -> float:
        return camera_pace(self._session)

    def _recorded_periods(self) -> list[Period]:
        order, pace = np.argsort(self._shown["step"], kind="stable"), self._pace
        steps, fields = self._shown["step"][order], self._shown["field"][order]
        periods = []
        for step, label, start_s, end_s in self._session.spans():
            first, stop = np.searchsorted(steps, [step, step + 1])
            periods.append(_period(self._session, label, pace * start_s, pace * end_s, [*fields[first:stop]]))
        return periods


def _typed_steps(session: Session) -> list[Step] | None:
    file = session.folder / CONDITIONS
    if not file.exists():
        return None
    steps = read_conditions(file, session.manifest.calibration)
    if session.why_incomplete() is None:
        require_overlap(steps, file, 0.0, session.duration_s)
    return steps


def _typed_period(session: Session, step: Step) -> Period:
    speed = math.nan if step.visible and not step.speed_deg_s else step.speed_deg_s
    field = Rotation(step.centre, step.clockwise, speed, 0.0, step.visible)
    return _period(session, step.label, step.start_s, step.end_s, [field])


def _directions(
    session: Session, positions: np.ndarray, times_s: Sequence[float] | np.ndarray, fields: Iterable[Field]
) -> np.ndarray | None:
    """Each field lasts from its time to the next one's. A run that points one way is done at once."""
    if not len(times_s):
        return None
    directions = np.zeros_like(positions)
    edges = [*_frames_at(session, times_s).tolist(), len(positions)]
    done = 0
    for _, run in groupby(fields, _course):
        alike = list(run)
        frames = slice(edges[done], edges[done + len(alike)])
        directions[frames] = alike[0].direction(positions[frames])
        done += len(alike)
    return directions


def _course(field: Field) -> object:
    """All that its directions depend on."""
    return (field.centre, field.clockwise) if isinstance(field, Rotation) else field


def _frames_at(session: Session, times_s: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.searchsorted(session.times, np.subtract(times_s, EARLY_S))


def _period(session: Session, label: str, start_s: float, end_s: float, fields: Sequence[Field]) -> Period:
    visible = [field for field in fields if field.visible]
    speeds = [
        field.speed_deg_s * (1 if field.clockwise else -1) if isinstance(field, Rotation) else math.nan
        for field in visible
    ]
    frames = slice(*_frames_at(session, [start_s, end_s]).tolist())
    times = max(start_s, 0.0), min(end_s, session.duration_s)
    last = fields[-1]
    turning = (last.centre, last.clockwise) if isinstance(last, Rotation) else ((math.nan, math.nan), None)
    return Period(
        label, *times, frames, bool(visible), float(np.median(speeds)) if visible else 0.0, *turning
    )
