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
    contrast: float = 1.0
    ramp_s: float = 0.0  # the speed changes evenly from `ramp_from` over this long
    ramp_from: float = 0.0

    @property
    def signed_speed(self) -> float:
        """Positive clockwise, like `ramp_from`."""
        return self.speed_deg_s * (1 if self.clockwise else -1)

    def speed_at(self, time_s: float) -> float:
        if time_s - self.start_s >= self.ramp_s or not self.ramp_s:
            return self.signed_speed
        return self.ramp_from + (self.signed_speed - self.ramp_from) * (time_s - self.start_s) / self.ramp_s

    def turned_deg(self, time_s: float) -> float:
        ramping_s = min(max(time_s - self.start_s, 0), self.ramp_s)
        ramped = (self.ramp_from + self.speed_at(time_s)) / 2 * ramping_s
        return ramped + self.signed_speed * (time_s - self.start_s - ramping_s)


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
        speed = step.speed_at(time_s)
        clockwise = speed > 0 if abs(speed) > 0 else step.clockwise
        return number, Rotation(step.centre, clockwise, abs(speed), angle, step.visible, step.contrast)
