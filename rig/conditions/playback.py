"""The stimulus messages of a trial that no projector of ours showed."""

from rig.bus.messages import Stimulus
from stimulus.schedule import Schedule


def stimulus_at(schedule: Schedule, time_s: float) -> Stimulus:
    number, field = schedule.at(time_s)
    return Stimulus(time_s=time_s, step=number, condition=schedule.steps[number].label, field=field)
