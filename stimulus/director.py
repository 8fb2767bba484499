"""Walks through a protocol, and says what to show at each moment."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from stimulus.fields import Field, Point, Rotation
from stimulus.playback import Playback
from stimulus.policy import Action
from stimulus.protocol import PAUSE, Protocol
from stimulus.steering import Limits, SteeredPatch, SteeredRotation


class Scene(NamedTuple):
    step: int  # goes up with every change of condition, pause and resumption
    label: str
    field: Field


class Director:
    def __init__(self, protocol: Protocol, centre: Point, limits: Limits, playbacks: Mapping[str, Playback]):
        self._protocol, self._limits, self._playbacks = protocol, limits, playbacks
        self._schedule = protocol.schedule(centre)
        self._steering: SteeredPatch | SteeredRotation | None = None
        self._time_s = self._paused_s = self._angle_offset = 0.0
        self._place: tuple[int, bool] | None = None
        self._last: Scene | None = None
        self.paused = False  # the protocol's clock stands still, under the neutral picture

    @property
    def end_s(self) -> float:
        return np.inf if self.paused else self._schedule.end_s + self._paused_s

    def step(self, time_s: float, action: Action, positions: np.ndarray) -> Scene:
        """`positions` has NaN for fish whose place isn't known. Only a closed-loop condition reads them."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        self._paused_s += elapsed_s * self.paused
        number, rotation = self._schedule.at(time_s - self._paused_s)
        planned, last = self._schedule.steps[number], self._last
        label = PAUSE if self.paused else planned.label
        condition = self._protocol.condition(label)

        beginning, self._place = (number, self.paused) != self._place, (number, self.paused)
        if beginning and last and isinstance(last.field, Rotation) and self._off_schedule(last):
            self._angle_offset = last.field.advanced(elapsed_s).angle_deg - rotation.angle_deg
        rotation = msgspec.structs.replace(
            rotation, angle_deg=(rotation.angle_deg + self._angle_offset) % 360
        )
        if beginning:
            self._steering = None
            if condition and condition.closed_loop and condition.pattern == "patch":
                self._steering = SteeredPatch(condition, self._limits)
            elif condition and condition.closed_loop:
                self._steering = SteeredRotation(rotation, self._limits)
            action = None  # whatever was decided was meant for the last step

        field: Field = rotation
        if self.paused:
            field = msgspec.structs.replace(rotation, speed_deg_s=0.0, visible=False)
        elif self._steering:
            field = self._steering.step(elapsed_s, action, positions)
        elif label in self._playbacks:
            field = self._playbacks[label].at(time_s - self._paused_s - planned.start_s)
        self._last = Scene(last.step + beginning if last else 0, label, field)
        return self._last

    def _off_schedule(self, scene: Scene) -> bool:
        """Whether a policy or a playback, not the clock, has turned the dots to where they are."""
        return self._steering is not None or scene.label in self._playbacks
