"""A protocol as the experimenter writes it: a short list of conditions in physical units."""

from typing import Annotated, Literal

import msgspec

from stimulus.schedule import Schedule, Step

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]


class Condition(msgspec.Struct, frozen=True, kw_only=True):
    label: Annotated[str, msgspec.Meta(min_length=1)]
    seconds: Seconds
    pattern: Literal["dots", "blank"] = "dots"
    speed_deg_s: Annotated[float, msgspec.Meta(ge=0, le=720)] = 0.0


def paper_conditions(seconds: float = 40.0) -> tuple[Condition, ...]:
    """The control and the three speeds of Kawashima, Malinda and Takizawa."""
    speeds = {"S1": 17.16, "S2": 34.32, "S3": 68.64}
    moving = (Condition(label=label, seconds=seconds, speed_deg_s=speed) for label, speed in speeds.items())
    return Condition(label="C", seconds=seconds, pattern="blank"), *moving


class Protocol(msgspec.Struct, frozen=True, kw_only=True):
    direction: Literal["clockwise", "anticlockwise"] = "clockwise"
    conditions: Annotated[tuple[Condition, ...], msgspec.Meta(min_length=1)] = paper_conditions()

    def schedule(self, centre: tuple[float, float]) -> Schedule:
        steps, start = [], 0.0
        for condition in self.conditions:
            end, clockwise = start + condition.seconds, self.direction == "clockwise"
            visible = condition.pattern == "dots"
            steps.append(Step(condition.label, start, end, centre, clockwise, condition.speed_deg_s, visible))
            start = end
        return Schedule(steps)
