"""A fitted speed model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ..kinematics import Floats
from . import decoding
from .intervals import flatten, intervals
from .likelihood import Rows
from .parameters import unpack

STATES = ("fast", "slow", "social")
SOCIAL = 3


@dataclass(frozen=True, eq=False)
class SpeedHMM:
    """One model at its maximum likelihood. States are 1 fast, 2 slow and 3 social.

    Values by row line up with the input, and are NaN (state 0) where it was.
    """

    log_likelihood: float
    converged: bool  # whether the gradient vanished at the best point found
    theta: Floats = field(repr=False)
    rows: Rows = field(repr=False)
    kept: NDArray[np.bool_] = field(repr=False)

    @property
    def model(self) -> int:
        return len(self.sds)

    @property
    def aic(self) -> float:
        return 2 * (len(self.theta) - self.log_likelihood)

    @property
    def means(self) -> Floats:
        """Of states 1 and 2. The social state's mean is the neighbour's speed."""
        return unpack(self.theta, self.rows.floor)[0]

    @property
    def sds(self) -> Floats:
        return unpack(self.theta, self.rows.floor)[1]

    @property
    def transitions(self) -> Floats:
        """`transitions[i, j]` is the probability of a step from state i + 1 to state j + 1."""
        return unpack(self.theta, self.rows.floor)[2]

    @cached_property
    def states(self) -> NDArray[np.int8]:
        """The Viterbi path. It undercounts a rare state; for shares of time, average `posterior`."""
        return self._by_input_row(decoding.viterbi(self.rows, self.theta), 0)

    @cached_property
    def posterior(self) -> Floats:
        """Each state's probability, (rows, states)."""
        return self._by_input_row(decoding.posterior(self.rows, self.theta)[:, : self.model], np.nan)

    @cached_property
    def pseudo_residuals(self) -> Floats:
        """One-step-ahead normal scores: independent and N(0, 1) if the model is right."""
        return self._by_input_row(decoding.pseudo_residuals(self.rows, self.theta), np.nan)

    @property
    def estimates(self) -> dict[str, float]:
        """Every parameter by name, such as `mean_fast`, `sd_social` and `fast_to_slow`."""
        states = STATES[: self.model]
        names = [f"mean_{state}" for state in states[:2]] + [f"sd_{state}" for state in states]
        names += [f"{before}_to_{after}" for before in states for after in states]
        if self.model == 1:
            names = ["mean", "sd"]
        return dict(zip(names, flatten(self.theta, self.rows.floor).tolist(), strict=False))

    def parameters(self, groups: ArrayLike | None = None) -> pl.DataFrame:
        """`parameter`, `estimate`, and the 95% limits `low` and `high` (NaN for an estimate at its bound).

        With each row's group of fish in `groups`, the intervals also allow for differences between groups.
        """
        low, high = intervals(
            self.rows, self.theta, None if groups is None else np.asarray(groups)[self.kept]
        )
        names, values = zip(*self.estimates.items(), strict=True)
        count = len(names)
        return pl.DataFrame(
            {"parameter": names, "estimate": values, "low": low[:count], "high": high[:count]}
        )

    def _by_input_row(self, values: NDArray, missing: float) -> NDArray:
        spread = np.full((len(self.kept), *values.shape[1:]), missing, values.dtype)
        spread[self.kept] = values
        return spread
