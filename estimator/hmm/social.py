"""The three models fitted to tracks, and the test for social behaviour."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..kinematics import Floats
from ..surrogates import p_value
from .fitting import NotEnoughData, fit_model_1, fit_model_2, fit_model_3, floored_rows
from .likelihood import Rows
from .nulls import Design, Null, design_test
from .observations import Observations
from .result import SpeedHMM
from .settings import Settings
from .workers import Workers

LEVEL = 0.05
CHANCE_DRAWS = 20
# Fish are still if even their longest steps are this small a share of the distance between them...
STILL_REACH = 0.1
STILL_PROGRESS = 0.75  # ...and come to less than this share of what their speeds promise, as jitter does


@dataclass(frozen=True, eq=False)
class Models:
    """Models 1, 2 and 3, fitted to the same observations."""

    observations: Observations
    one: SpeedHMM
    two: SpeedHMM
    three: SpeedHMM

    @property
    def fits(self) -> tuple[SpeedHMM, ...]:
        return self.one, self.two, self.three

    @property
    def delta_aic(self) -> float:
        """How much better model 3 is than model 2. It is often positive by chance alone."""
        return self.two.aic - self.three.aic

    def surrogate_rows(self, null: Null, seed: int, number: int) -> Rows:
        """The rows with the neighbours of one seeded draw from `null`."""
        neighbour = np.maximum(
            null.draw(np.random.default_rng([seed, number])), self.observations.resolution / 2
        )
        return self.three.rows._replace(neighbour=neighbour, log_neighbour=np.log(neighbour))

    def surrogate_delta_aic(self, null: Null, seed: int, number: int) -> float:
        """A surrogate gets the same search as the data, which would otherwise win by a better fit."""
        return self.two.aic - fit_model_3(self.surrogate_rows(null, seed, number), self.two).aic


@dataclass(frozen=True, eq=False)
class SocialTest:
    """Whether model 3 beats model 2 by more than it does for fish that can't be answering each other."""

    models: Models
    design: Design
    chance: dict[str, Floats]  # each null's ΔAICs; empty if no null can be trusted

    @property
    def delta_aic(self) -> float:
        return self.models.delta_aic

    @property
    def null(self) -> str | None:
        """The null that is hardest to beat. It gives the p-value and the chance levels."""
        return max(
            self.chance,
            key=lambda name: (p_value(self.delta_aic, self.chance[name]), self.chance[name].mean()),
            default=None,
        )

    @property
    def p_value(self) -> float:
        """NaN if no null can be trusted; `statement` says why."""
        return math.nan if self.null is None else p_value(self.delta_aic, self.chance[self.null])

    @property
    def statement(self) -> str:
        notes = list(self.design.notes)
        if not (self.models.two.converged and self.models.three.converged):
            notes.append("The fit did not converge, so its estimates may be off.")
        if self.null is None:
            return " ".join(["No p-value can be given for speed matching.", *notes])
        if self.design.untestable:
            notes.append(f"The test rests on the conditions other than {', '.join(self.design.untestable)}.")
        chance = self.chance[self.null]
        finding = (
            "Fish match their nearest neighbour's speed more than chance explains"
            if self.p_value <= LEVEL
            else "There is no clear evidence that fish match their nearest neighbour's speed"
        )
        figures = (
            f"ΔAIC {self.delta_aic:,.1f}, against a median of {np.median(chance):,.1f} in {len(chance)} "
            f"surrogates by {self.null}; p = {self.p_value:.3g}"
        )
        return " ".join([f"{finding} ({figures}).", *notes])


def fit_models(observations: Observations) -> Models:
    """Raises `NotEnoughData`, with a plain statement, where a fit would mean nothing."""
    if max(stretch.fish for stretch in observations.stretches) < 2:
        raise NotEnoughData("A fish on its own has no neighbour, so the speed models need at least two fish.")
    try:
        speed, neighbour = observations.speed, observations.neighbour_speed
        rows = floored_rows(speed, neighbour, observations.first, 3, observations.resolution or None)
    except NotEnoughData as reason:
        if observations.share_kept > 0.9 or not any(s.planned for s in observations.stretches):
            raise
        raise NotEnoughData(
            f"{reason} All fish are seen at only {observations.share_kept:.0%} of moments."
        ) from None
    if _still(observations):
        raise NotEnoughData("The fish hardly move: their speeds are mostly the tracker's jitter.")
    kept = np.ones(len(rows.speed), bool)
    two = fit_model_2(rows, kept)
    return Models(observations, fit_model_1(rows, kept), two, fit_model_3(rows, two))


def chance_rows(test: SocialTest, seed: int) -> Iterator[Rows]:
    """The first few surrogates of the test's null, to average chance levels over; none if it has no null."""
    for null in test.design.nulls:
        if null.name == test.null:
            yield from (test.models.surrogate_rows(null, seed, number) for number in range(CHANCE_DRAWS))


def run_social_test(models: Models, settings: Settings, workers: Workers) -> SocialTest:
    design = design_test(models.observations, settings.null)

    def chance(null: Null) -> Floats:
        def task(number: int) -> float:
            return models.surrogate_delta_aic(null, settings.seed, number)

        return np.array(workers.map(f"Speed models: {null.name}", task, settings.surrogates))

    return SocialTest(models, design, {null.name: chance(null) for null in design.nulls})


def _still(observations: Observations) -> bool:
    follows = ~observations.first[1:]
    if not follows.any():
        return False
    steps = np.linalg.norm(np.diff(observations.rows(observations.positions), axis=0)[follows], axis=1)
    reach, promised = np.quantile(steps, 0.99), np.quantile(observations.speed, 0.99) * observations.step_s
    return reach < min(STILL_REACH * np.median(observations.neighbour_distance), STILL_PROGRESS * promised)
