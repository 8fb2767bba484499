"""A session's conditions as an analysis should take them."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from rig.bus.messages import Stimulus
from rig.conditions.file import CONDITIONS, read_conditions, require_overlap, schedule_of
from rig.session.reader import Session
from stimulus.fields import Field, Rotation

EARLY_S = 1e-6  # a frame this much before a start belongs to it: files round their times


class Period(NamedTuple):
    """One stretch of one condition. A label can come back in a later period."""

    label: str
    start_s: float
    end_s: float
    frames: slice  # of the session's trajectories
    shown: bool  # False for a control
    rotation_deg_s: float  # the median, positive clockwise; 0 for a control, NaN if unknown or no rotation


class Timeline(NamedTuple):
    periods: list[Period]  # in order. Time between them belongs to no condition. Empty if there are none.
    directions: np.ndarray | None  # (frames, fish, 2) unit vectors, or None if there never was a stimulus
    source: Literal["file", "recording", "none"]


def timeline(session: Session, positions: np.ndarray) -> Timeline:
    """The conditions in the session's conditions.csv if it has one, and otherwise those recorded.

    `positions` is (frames, fish, 2) in the tank, with a row for each of `session.times`. A control has
    directions too, those of the rotation beside it, so that fish that mill anyway can be told apart.
    """
    if (session.folder / CONDITIONS).exists():
        return _from_file(session, positions)
    shown = session.columns(Stimulus, "time_s", "step", "field")
    if not len(shown["step"]):
        return Timeline([], None, "none")
    directions = np.zeros_like(positions)
    edges = [*_frames_at(session, shown["time_s"]).tolist(), len(positions)]
    for field, first, last in zip(shown["field"], edges, edges[1:], strict=False):
        if first < last:
            directions[first:last] = field.direction(positions[first:last])
    periods = [
        _period(session, span.condition, span.start_s, span.end_s, shown["field"][shown["step"] == span.step])
        for span in session.spans()
        if span.condition
    ]
    return Timeline(periods, directions, "recording")


def _from_file(session: Session, positions: np.ndarray) -> Timeline:
    file = session.folder / CONDITIONS
    steps = read_conditions(file, session.manifest.calibration)
    if session.why_incomplete() is None:
        require_overlap(steps, file, 0.0, session.duration_s)
    periods = []
    for step in steps:
        speed = math.nan if step.visible and not step.speed_deg_s else step.speed_deg_s
        field = Rotation(step.centre, step.clockwise, speed, 0.0, step.visible)
        if step.start_s < session.duration_s:
            periods.append(_period(session, step.label, step.start_s, step.end_s, [field]))
    schedule = schedule_of(steps)
    if schedule is None:
        return Timeline(periods, None, "file")
    directions = np.zeros_like(positions)
    edges = [*_frames_at(session, [step.start_s for step in schedule.steps]), len(positions)]
    for step, first, last in zip(schedule.steps, edges, edges[1:], strict=False):
        directions[first:last] = schedule.at(step.start_s)[1].direction(positions[first:last])
    return Timeline(periods, directions, "file")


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
    return Period(label, *times, frames, bool(visible), float(np.median(speeds)) if visible else 0.0)
