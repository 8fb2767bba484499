"""A protocol as the experimenter writes it: a short list of conditions in physical units."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from stimulus.fields import Point
from stimulus.latin_square import balanced_order
from stimulus.schedule import Schedule, Step

ACCLIMATION, REST, PAUSE = INTERLUDES = ("acclimation", "rest", "pause")  # labels of steps that test nothing
LONGEST_S = 86_400
PATCH_POLICIES = ("leader", "sensitive", "random")

Seconds = Annotated[float, Meta(ge=0, le=LONGEST_S)]
Place = tuple[Annotated[float, Meta(ge=-1000, le=1000)], Annotated[float, Meta(ge=-1000, le=1000)]]
Direction = Literal["clockwise", "anticlockwise"]


class Condition(msgspec.Struct, frozen=True, kw_only=True):
    label: Annotated[str, Meta(min_length=1, max_length=100)]
    seconds: Annotated[float, Meta(gt=0, le=LONGEST_S)]
    pattern: Literal["dots", "blank", "patch"] = "dots"
    contrast: Annotated[float, Meta(gt=0, le=1)] = 1.0

    speed_deg_s: Annotated[float, Meta(ge=0, le=720)] = 0.0
    ramp_s: Seconds = 0.0
    direction: Direction | None = None  # the protocol's if not given
    centre_cm: Place | None = None  # the arena's if not given

    radius_cm: Annotated[float, Meta(gt=0, le=50)] = 5.0
    drift_cm_s: Annotated[float, Meta(gt=0, le=100)] = 15.0
    goal_cm: Place | None = None

    policy: str | None = None  # a built-in one, or "file.py:Class"
    fish: Annotated[int, Meta(ge=1)] | None = None  # for a patch that always follows the same fish
    share: Annotated[float, Meta(gt=0, lt=1)] | None = None  # for the set_point policy
    yoked_to: str | None = None  # a session whose stimulus is played back
    yoked_condition: str | None = None  # its label there, if that is another

    def __post_init__(self) -> None:
        drivers = [name for name in ("policy", "fish", "yoked_to") if getattr(self, name) is not None]
        patch = self.pattern == "patch"
        for wrong, complaint in (
            (self.label.lower() in INTERLUDES, "its label is reserved; see acclimation_s and rest_s"),
            (len(drivers) > 1, f"{' and '.join(drivers)} exclude each other"),
            (self.pattern == "blank" and drivers, f"a blank takes no {''.join(drivers)}"),
            (self.pattern != "dots" and self.speed_deg_s, 'speed_deg_s needs pattern = "dots"'),
            (self.ramp_s > self.seconds, "ramp_s is longer than the condition"),
            (self.ramp_s and drivers, f"ramp_s doesn't go with {''.join(drivers)}"),
            (
                self.policy not in (None, "set_point", *PATCH_POLICIES) and not self.own_policy,
                f'{self.policy!r} is no policy: use leader, sensitive, random, set_point or "file.py:Class"',
            ),
            (patch and not drivers, "a patch needs a policy, a fish or yoked_to"),
            (patch and not self.yoked_to and not self.goal_cm, "a patch needs goal_cm"),
            (
                not patch and (self.policy in PATCH_POLICIES or self.fish or self.goal_cm),
                'it needs pattern = "patch"',
            ),
            (patch and self.policy == "set_point", 'the set_point policy needs pattern = "dots"'),
            (
                (self.policy == "set_point") != (self.share is not None),
                "share and the set_point policy go together",
            ),
            (self.yoked_condition and not self.yoked_to, "yoked_condition needs yoked_to"),
        ):
            if wrong:
                raise ValueError(f"condition {self.label!r}: {complaint}")

    @property
    def own_policy(self) -> tuple[Path, str] | None:
        """The file and the class of a policy that the user wrote."""
        file, _, name = (self.policy or "").rpartition(":")
        return (Path(file), name) if file.endswith(".py") else None

    @property
    def closed_loop(self) -> bool:
        return self.policy is not None or self.fish is not None


def paper_conditions(seconds: float = 40.0) -> tuple[Condition, ...]:
    """The control and the three speeds of Kawashima, Malinda and Takizawa."""
    speeds = {"S1": 17.16, "S2": 34.32, "S3": 68.64}
    moving = (Condition(label=label, seconds=seconds, speed_deg_s=speed) for label, speed in speeds.items())
    return Condition(label="C", seconds=seconds, pattern="blank"), *moving


class Protocol(msgspec.Struct, frozen=True, kw_only=True):
    acclimation_s: Seconds = 0.0
    rest_s: Seconds = 0.0  # between conditions
    repeats: Annotated[int, Meta(ge=1, le=1000)] = 1  # blocks of all the conditions in one trial
    order: Literal["as_listed", "latin_square"] = "as_listed"
    first_row: Annotated[int, Meta(ge=0)] = 0  # of the Latin square; a run adds the blocks already done
    direction: Direction = "clockwise"
    seed: Annotated[int, Meta(ge=0)] = 0  # for policies; a run adds the number of earlier trials
    conditions: Annotated[tuple[Condition, ...], Meta(min_length=1, max_length=100)] = paper_conditions()

    def __post_init__(self) -> None:
        labels = [condition.label for condition in self.conditions]
        if twice := {label for label in labels if labels.count(label) > 1}:
            raise ValueError(f"two conditions are called {min(twice)!r}; use repeats to run one again")
        if self.schedule((0, 0)).end_s > LONGEST_S:
            raise ValueError(f"a protocol can last at most {LONGEST_S // 3600} hours")

    def condition(self, label: str) -> Condition | None:
        """None for an interlude."""
        return next((condition for condition in self.conditions if condition.label == label), None)

    def sequence(self) -> list[Condition]:
        """The conditions in the order in which this trial shows them."""
        count, rows = len(self.conditions), range(self.first_row, self.first_row + self.repeats)
        if self.order == "as_listed":
            return list(self.conditions) * self.repeats
        return [self.conditions[k] for row in rows for k in balanced_order(count, row)]

    def schedule(self, centre: Point) -> Schedule:
        steps: list[Step] = []
        start = 0.0
        for number, condition in enumerate(self.sequence()):
            if wait_s := self.rest_s if number else self.acclimation_s:
                label = REST if number else ACCLIMATION
                steps.append(
                    Step(label, start, start + wait_s, centre, self.direction == "clockwise", 0.0, False)
                )
                start += wait_s
            steps.append(
                Step(
                    condition.label,
                    start,
                    start + condition.seconds,
                    condition.centre_cm or centre,
                    (condition.direction or self.direction) == "clockwise",
                    condition.speed_deg_s,
                    condition.pattern == "dots",
                    condition.contrast,
                    condition.ramp_s,
                    steps[-1].signed_speed if steps else 0.0,
                )
            )
            start += condition.seconds
        return Schedule(steps)
