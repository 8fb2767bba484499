"""A trial's conditions on a time line."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from stimulus.fields import Rotation


class Step(NamedTuple):
    label: str
    start_s: float
    end_s: float
    centre: tuple[float, float]
    clockwise: bool
    speed_deg_s: float
    visible: bool

    def turned_deg(self, time_s: float) -> float:
        return self.speed_deg_s * (time_s - self.start_s) * (1 if self.clockwise else -1)


class Schedule:
    """Steps that follow each other without a gap. The dots' angle depends on the time alone."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.end_s = steps[-1].end_s
        self._starts = [step.start_s for step in steps]
        # Each step takes the pattern over at the angle where the last one left it, so it never jumps.
        self._angles = list(accumulate((step.turned_deg(step.end_s) for step in steps), initial=0.0))

    def at(self, time_s: float) -> tuple[int, Rotation]:
        """The number of the step that is on at `time_s`, and what it shows."""
        number = max(bisect_right(self._starts, time_s) - 1, 0)
        step = self.steps[number]
        angle = (self._angles[number] + step.turned_deg(time_s)) % 360
        return number, Rotation(step.centre, step.clockwise, step.speed_deg_s, angle, step.visible)
