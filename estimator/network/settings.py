"""The estimator's settings, in seconds, and the same in frames."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ..frames import JUMP_FACTOR, check_fps, smoothing_frames, whole_frames

PENALTIES = ("noise_scaled", "elastic_net")
_PAPER_CM_S = 60 / 22.5  # one pixel a frame on the paper's rig: 60 fps, and 900 px across 40 cm


@dataclass(frozen=True)
class NetworkSettings:
    """How the network is estimated. `NetworkSettings.preset("kawashima2023")` gives the published way."""

    window_s: float = 1.0  # each fit uses this much of the past
    lag_s: float = 0.1  # from what a fish sees to its velocity
    smoothing_s: float = 0.15
    penalty: str = "noise_scaled"  # or "elastic_net", whose strength is fixed in the paper's px/frame
    sparsity: float = 0.02
    ridge: float = 0.3
    min_coverage: float = 0.5  # a fish measured for less of a window has no weights in it
    jump_factor: float = JUMP_FACTOR  # a lone step this many times the usual one is a tracking fault
    recent_s: float = 10.0  # horizon of the recent entropies
    turn_s: float = 0.3  # the turning model explains the change of heading over this long
    leader_s: float = 30.0  # horizon of the live leader test
    leader_confidence: float = 0.95  # below this there is no clear leader

    def __post_init__(self) -> None:
        if self.penalty not in PENALTIES:
            raise ValueError(f"penalty must be {' or '.join(map(repr, PENALTIES))}, not {self.penalty!r}")
        for name in (field.name for field in fields(self) if field.name != "penalty"):
            value = getattr(self, name)
            low, high = _RANGES[name]
            if (
                isinstance(value, bool)
                or not isinstance(value, int | float | np.number)
                or not low <= value <= high
            ):
                raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")

    @classmethod
    def preset(cls, name: str) -> "NetworkSettings":
        """The settings called "default" or "kawashima2023"."""
        presets = {
            "default": cls(),
            "kawashima2023": cls(window_s=10 / 60, penalty="elastic_net", sparsity=0.1, ridge=0.1),
        }
        if name not in presets:
            raise ValueError(f"preset must be {' or '.join(map(repr, presets))}, not {name!r}")
        return presets[name]


_RANGES: dict[str, tuple[float, float]] = {
    "window_s": (0.01, 600),
    "lag_s": (0, 10),
    "smoothing_s": (0, 10),
    "sparsity": (0, 100),
    "ridge": (0.001, 100),
    "min_coverage": (0.1, 1),
    "jump_factor": (2, math.inf),
    "recent_s": (0.1, 600),
    "turn_s": (0.01, 10),
    "leader_s": (15, 600),
    "leader_confidence": (0.5, 0.9999),
}


class Timing(NamedTuple):
    """The settings' durations as whole numbers of frames at the nominal rate."""

    fps: float
    span: int  # of the smoothing
    delay: int  # how far smoothed motion trails the newest frame
    lag: int
    window: int
    turn: int

    @classmethod
    def of(cls, settings: NetworkSettings, fps: float) -> "Timing":
        check_fps(fps)
        span = smoothing_frames(settings.smoothing_s, fps)
        window = whole_frames(settings.window_s, fps)
        if window < 2:
            raise ValueError(f"window_s={settings.window_s:g} holds fewer than two frames at {fps:g} fps")
        turn = max(1, whole_frames(settings.turn_s, fps))
        return cls(float(fps), span, (span + 1) // 2, whole_frames(settings.lag_s, fps), window, turn)


class Penalty(NamedTuple):
    """The settings' penalty, in the unit of the positions per second."""

    noise_scaled: bool
    sparsity: float
    ridge: float

    @classmethod
    def of(cls, settings: NetworkSettings, units_per_cm: float | None) -> "Penalty":
        if settings.penalty == "noise_scaled":
            return cls(True, float(settings.sparsity), float(settings.ridge))
        if units_per_cm is None or not 0 < units_per_cm < math.inf:
            raise ValueError(
                "the elastic_net penalty of kawashima2023 depends on the scale: give units_per_cm, "
                "which is 1 for positions in cm and the pixels per cm for positions in pixels"
            )
        # Scaling the penalty gives the same fit as converting to the paper's units and back.
        return cls(False, settings.sparsity * _PAPER_CM_S * units_per_cm, float(settings.ridge))
