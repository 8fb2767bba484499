"""Turns a policy's wishes into pictures that keep within the limits, whatever the policy asks."""

import math
from typing import Annotated, TypeVar

import msgspec
import numpy as np
from msgspec import Meta

from stimulus.fields import Patch, Point, Rotation
from stimulus.policy import Action, Follow, Rotate
from stimulus.protocol import Condition

Positive = Annotated[float, Meta(gt=0, le=10_000)]
Number = TypeVar("Number", float, complex)


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    dwell_s: Annotated[float, Meta(ge=0, le=3600)] = 3.0  # the patch stays with one fish at least this long
    stale_s: Annotated[float, Meta(ge=0.05, le=10)] = 0.25  # older positions and decisions count as none
    fade_s: Annotated[float, Meta(gt=0, le=10)] = 0.25  # from neutral to full contrast, and back
    speed_deg_s: Annotated[float, Meta(gt=0, le=720)] = 120.0
    acceleration_deg_s2: Positive = 60.0
    patch_speed_cm_s: Positive = 60.0  # of the window
    drift_acceleration_cm_s2: Positive = 60.0


class SteeredRotation:
    def __init__(self, start: Rotation, limits: Limits) -> None:
        self._start, self._limits = start, limits
        self._angle, self._speed, self._strength = start.angle_deg, 0.0, 0.0

    def step(self, elapsed_s: float, action: Action, positions: np.ndarray) -> Rotation:
        limits, start = self._limits, self._start
        wanted, active = 0.0, False
        if isinstance(action, Rotate) and not np.isnan(positions).all():
            wanted, active = _approach(0, action.speed_deg_s, limits.speed_deg_s), True
        self._strength = _approach(self._strength, active, elapsed_s / limits.fade_s)
        self._speed = _approach(self._speed, wanted, limits.acceleration_deg_s2 * elapsed_s)
        clockwise = start.clockwise == (self._speed >= 0)
        contrast = start.contrast * self._strength
        field = Rotation(start.centre, clockwise, abs(self._speed), self._angle, contrast > 0, contrast)
        field = field.advanced(elapsed_s)
        self._angle = field.angle_deg
        return field


class SteeredPatch:
    """To change fish, the patch fades out and comes back there, so it never sweeps across the tank."""

    def __init__(self, condition: Condition, limits: Limits) -> None:
        assert condition.goal_cm
        self._condition, self._limits, self._goal = condition, limits, complex(*condition.goal_cm)
        self._target: int | None = None
        self._centre, self._drift, self._shift = self._goal, 0j, 0j
        self._strength, self._dwelt_s = 0.0, math.inf

    def step(self, elapsed_s: float, action: Action, positions: np.ndarray) -> Patch:
        limits, condition = self._limits, self._condition
        wanted = action.fish if isinstance(action, Follow) else None
        self._dwelt_s += elapsed_s
        leaving = wanted not in (None, self._target) and self._dwelt_s >= limits.dwell_s
        if leaving and not self._strength:
            self._target, self._dwelt_s, leaving = wanted, 0.0, False

        active = False
        if wanted is not None and self._target is not None and not np.isnan(positions[self._target]).any():
            fish, active = complex(*positions[self._target]), not leaving
            leap = limits.patch_speed_cm_s * elapsed_s if self._strength else math.inf
            self._centre = _approach(self._centre, fish, leap)
        self._strength = _approach(self._strength, active, elapsed_s / limits.fade_s)

        to_goal = self._goal - self._centre
        drift = to_goal / abs(to_goal) * condition.drift_cm_s if to_goal else 0j
        self._drift = _approach(self._drift, drift, limits.drift_acceleration_cm_s2 * elapsed_s)
        self._shift += self._drift * elapsed_s
        centre, drift_xy, shift = map(_point, (self._centre, self._drift, self._shift))
        contrast = condition.contrast * self._strength
        target = self._target if contrast else None
        return Patch(centre, condition.radius_cm, drift_xy, shift, contrast > 0, contrast, target)


def _approach(value: Number, wanted: Number, most: float) -> Number:
    """`value` moved towards `wanted` by at most `most`."""
    gap = wanted - value
    return wanted + 0.0 if abs(gap) <= most else value + gap / abs(gap) * most


def _point(place: complex) -> Point:
    return place.real, place.imag
