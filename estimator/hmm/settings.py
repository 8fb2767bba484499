"""What a reanalysis may change."""

import math
from dataclasses import dataclass
from typing import Literal

from ..frames import JUMP_FACTOR


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's, but for `null`."""

    smoothing_s: float = 0.3
    step_s: float = 1.0  # between samples
    jump_factor: float = JUMP_FACTOR  # as in `kinematics.measure_motion`
    null: Literal["auto", "shuffle"] = "auto"  # "shuffle" is the paper's, and fires too often
    surrogates: int = 100
    robustness_refits: int = 100  # each without a random 30% of the rows
    other_steps_s: tuple[float, ...] = (0.5, 2.0)  # model 3 is fitted again at each
    seed: int = 0

    def __post_init__(self) -> None:
        if not all(0 < step < math.inf for step in (self.step_s, *self.other_steps_s)):
            raise ValueError("step_s and other_steps_s must be positive numbers of seconds")
        if not 0 <= self.smoothing_s < math.inf:
            raise ValueError(f"smoothing_s must be zero or more seconds, not {self.smoothing_s}")
        if not self.jump_factor > 1:
            raise ValueError(f"jump_factor must be above 1, not {self.jump_factor}")
        if self.null not in ("auto", "shuffle"):
            raise ValueError(f"null must be 'auto' or 'shuffle', not {self.null!r}")
        if self.surrogates < 19:
            raise ValueError(f"surrogates must be at least 19 for p to reach 0.05, not {self.surrogates}")
        if min(self.robustness_refits, self.seed) < 0:
            raise ValueError("robustness_refits and seed must not be negative")
