"""Decides what the projector shows."""

from rig.bus.messages import Stimulus, Tracks
from stimulus.schedule import Schedule


class ShowingStage:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.end_s = schedule.end_s

    def step(self, time_s: float, tracks: Tracks | None) -> Stimulus:
        """The picture for `time_s`, given the newest tracks."""
        number, field = self._schedule.at(time_s)
        return Stimulus(
            time_s=time_s,
            step=number,
            condition=self._schedule.steps[number].label,
            field=field,
            frame=tracks.frame if tracks else None,
            arrival_ns=tracks.arrival_ns if tracks else None,
        )
