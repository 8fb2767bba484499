"""What a closed-loop policy sees, and what it may ask for."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Shoal:
    """One frame. Arrays are indexed by fish from 0, in cm and seconds, with NaN for what isn't known."""

    time_s: float  # since the condition began
    positions: np.ndarray  # (fish, 2)
    headings: np.ndarray  # radians, clockwise from the x axis
    weights: np.ndarray  # (fish, fish): [i, j] is j's pull on i; the diagonal is autonomous
    stimulus_weights: np.ndarray
    influence: np.ndarray
    leader: int | None  # None for no clear leader, which is a normal answer
    rng: np.random.Generator  # seeded, so that the decisions can be reproduced

    @property
    def stimulus_share(self) -> float:
        """The stimulus's part of all the weight in the group, from 0 to 1."""
        stimulus = self.stimulus_weights.sum()
        total = stimulus + self.weights.sum()
        return float(stimulus / total) if total > 0 else np.nan


@dataclass(frozen=True)
class Follow:
    """Put the patch on this fish."""

    fish: int


@dataclass(frozen=True)
class Rotate:
    """Turn the dots at this speed in the condition's direction, or against it if the speed is negative."""

    speed_deg_s: float


Action = Follow | Rotate | None  # None asks for the neutral picture


class Policy(Protocol):
    """A new one is made each time that its condition begins, and is asked about every tracked frame."""

    def decide(self, shoal: Shoal) -> Action: ...
