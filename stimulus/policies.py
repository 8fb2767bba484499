"""The built-in policies, and the loading of a user's own."""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np

from stimulus.policy import Action, Follow, Policy, Rotate, Shoal
from stimulus.protocol import Condition


class TargetLeader:
    """Follows the leader for as long as the leader test names one."""

    def decide(self, shoal: Shoal) -> Action:
        return None if shoal.leader is None else Follow(shoal.leader)


class TargetRandom:
    """The control for `TargetLeader`: the same bouts of stimulus, each on a fish drawn by lot."""

    def __init__(self) -> None:
        self._bout: Follow | None = None

    def decide(self, shoal: Shoal) -> Action:
        if shoal.leader is None:
            self._bout = None
        elif self._bout is None:
            self._bout = Follow(int(shoal.rng.integers(len(shoal.positions))))
        return self._bout


class TargetSensitive:
    """Follows the fish that responds most. Only a fish in the patch can show that, so each gets turns."""

    PROBE_S, KEEP_S = 5.0, 40.0

    def __init__(self, fish: int) -> None:
        self._shares, self._frames = np.zeros(fish), np.zeros(fish)
        self._kept: Follow | None = None

    def decide(self, shoal: Shoal) -> Action:
        probing_s = self.PROBE_S * len(self._shares)
        turn, into_turn_s = divmod(shoal.time_s % (probing_s + self.KEEP_S), self.PROBE_S)
        if turn >= len(self._shares):
            self._kept = self._kept or Follow(int(np.argmax(self._shares / np.maximum(self._frames, 1))))
            return self._kept
        fish, self._kept = int(turn), None
        total = shoal.stimulus_weights[fish] + shoal.weights[fish].sum()
        if into_turn_s > 2 and total > 0:  # by then the patch has arrived, and fills the estimator's window
            self._shares[fish] += shoal.stimulus_weights[fish] / total
            self._frames[fish] += 1
        return Follow(fish)


class TargetFish:
    def __init__(self, fish: int) -> None:
        self._action = Follow(fish)

    def decide(self, shoal: Shoal) -> Action:
        return self._action


class SetPoint:
    """Holds the stimulus share by integral control. It is slow on purpose: one window's share is noisy."""

    GAIN = 20.0  # degrees a second of speed, for each second at an error of 1

    def __init__(self, share: float, speed: float, fastest: float) -> None:
        self._share, self._speed, self._fastest, self._time_s = share, speed, fastest, 0.0

    def decide(self, shoal: Shoal) -> Action:
        error, elapsed = self._share - shoal.stimulus_share, min(shoal.time_s - self._time_s, 0.1)
        self._time_s = shoal.time_s
        if not math.isnan(error):
            self._speed = min(max(self._speed + self.GAIN * error * elapsed, 0.0), self._fastest)
        return Rotate(self._speed)


def policy_maker(condition: Condition, fish: int, fastest_deg_s: float) -> Callable[[], Policy]:
    if condition.fish is not None:
        return partial(TargetFish, condition.fish - 1)
    if condition.share is not None:
        return partial(SetPoint, condition.share, condition.speed_deg_s, fastest_deg_s)
    if own := condition.own_policy:
        return _load_class(*own)
    built_in: dict[str | None, Callable[[], Policy]] = {
        "leader": TargetLeader,
        "random": TargetRandom,
        "sensitive": partial(TargetSensitive, fish),
    }
    return built_in[condition.policy]


def _load_class(file: Path, name: str) -> Callable[[], Policy]:
    """By path alone: with the lab's folder on `sys.path`, its own stimulus.py would hide this package."""
    module = ModuleType(f"shoalrig_policy_{file.stem}")
    module.__file__, sys.modules[module.__name__] = str(file), module  # dataclasses look it up there
    exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    policy = getattr(module, name)
    if not callable(getattr(policy, "decide", None)):
        raise TypeError(f"{name} has no method decide(self, shoal)")
    return policy
