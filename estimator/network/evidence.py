"""Do these fish follow each other at all, and does one of them lead? Both are asked of the turning model.

Each question adds one term to a model of every fish's own, and scores how well that term explains what is
left. Errors are clustered by fish and second, because the rows of one turn are not independent.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..kinematics import Floats
from ..surrogates import p_value
from . import turning
from .scene import Scene
from .settings import NetworkSettings, Timing
from .turning import ALIGNMENT_SHARE, ALL_BEARINGS, CROWDING, NEIGHBOURS, TURN

MIN_SECONDS = 10

# The model is approximate: among 3 to 12 simulated equals, a fish's score has an SD of up to this, not 1.
_NO_LEADER = NormalDist(0.0, 1.4)
# Fish that start together and follow one stimulus stay in step, which no time shift imitates. Their
# attraction score lies a little above 0; this SD covers it in simulated schools of 2 to 12.
_NO_ATTRACTION = NormalDist(0.0, 1.6)


@dataclass(frozen=True)
class Leader:
    """The verdict on whether one fish pulls on the others more than the rest do."""

    fish: int  # from 0, or -1 for no clear leader
    confidence: float  # 1 − p for the best candidate, corrected for trying every fish; NaN if untested
    scores: Floats  # (fish,) the evidence for each one's extra pull, as a t statistic


def judge_leader(seconds: Floats, settings: NetworkSettings) -> Leader:
    """The leader test on `turning.second_sums` (fish, seconds, ...)."""
    fish = len(seconds)
    scores = np.full(fish, np.nan)
    if fish > 2:  # in a pair, the other's extra pull can't be told from one's own readiness to follow
        pulls = np.vstack([np.zeros((NEIGHBOURS, fish)), np.eye(fish), ALIGNMENT_SHARE * np.eye(fish)])
        scores = _score(seconds, TURN, pulls, fish - 1)
    if np.isnan(scores).all():
        return Leader(-1, math.nan, scores)
    best = int(np.nanargmax(scores))
    confidence = _NO_LEADER.cdf(scores[best]) ** fish
    return Leader(best if confidence >= settings.leader_confidence else -1, confidence, scores)


def attraction_score(seconds: Floats) -> float:
    """The evidence that fish turn towards each other. Headings are left out: a stimulus aligns those too."""
    bearings = np.eye(seconds.shape[-1], 1, -ALL_BEARINGS)
    overall, beyond_crowding = (
        _score(seconds, k, bearings, len(seconds))[0] for k in (CROWDING, ALL_BEARINGS)
    )
    # Swerving at close range can cancel a weak attraction overall. The score beyond it finds that, but runs
    # higher among fish that are merely in step, so it starts one behind.
    return float(np.fmax(overall, beyond_crowding - 1))


def attraction_p(score: float, shifted: Floats) -> float:
    """The larger of two p-values: against the scores of time-shifted tracks, and against no attraction."""
    return float(np.maximum(p_value(score, shifted), 1 - _NO_ATTRACTION.cdf(score)))


def _score(seconds: Floats, known: int, terms: Floats, followers: int) -> Floats:
    """A t statistic for each of `terms` (blends of columns), given the first `known` columns.

    NaN with too little data.
    """
    whole = seconds.sum(axis=1)[:, :known]
    gram = whole[..., :known]
    gram = gram + (1e-9 + 1e-8 * gram.trace(axis1=1, axis2=2)[:, None, None]) * np.eye(known)
    fitted = np.linalg.solve(gram, np.concatenate([whole[..., TURN, None], whole @ terms], axis=-1))
    # Each second's products of the unexplained turn with every column, then with the unexplained terms.
    turn = seconds[:, :, TURN]
    left = turn - (fitted[:, None, None, :, 0] @ seconds[:, :, :known])[:, :, 0]
    clusters = left @ terms - left[..., :known] @ fitted[..., 1:]
    total, count = clusters.sum(axis=(0, 1)), (turn @ terms != 0).sum(axis=(0, 1))
    variance = (clusters**2).sum(axis=(0, 1)) - total**2 / np.maximum(count, 1)
    enough = (count >= MIN_SECONDS * max(followers, 1)) & (variance > 1e-12)
    return total / np.sqrt(np.where(enough, variance, np.nan))


class LeaderWatch:
    """Repeats the leader test each second, on the trailing `leader_s`."""

    def __init__(self, fish: int, timing: Timing, settings: NetworkSettings) -> None:
        self._timing, self._settings = timing, settings
        self._verdict = Leader(-1, math.nan, np.full(fish, np.nan))
        self._seconds = np.zeros((fish, round(settings.leader_s), NEIGHBOURS, NEIGHBOURS + 2 * fish))
        self._began = np.full(round(settings.leader_s), -math.inf)  # when each of those seconds did
        self._tank = np.zeros(5)
        self._pending = 0  # frames since the last test
        self._due = -math.inf

    def advance(self, scene: Scene) -> Leader:
        """Take in the scene's last frame, and return the verdict that stands."""
        now, frames = scene.times[-1], len(scene.times)
        self._pending += 1
        if now < self._due:
            return self._verdict
        start, self._pending, self._due = frames - self._pending, 0, now + 1 - 0.5 / self._timing.fps
        self._tank += turning.tank_sums(scene, start)
        ends = np.arange(start, frames, turning.row_stride(self._timing))
        rows = turning.steering_rows(scene, ends, self._timing, self._tank)
        oldest = self._began.argmin()
        self._seconds[:, oldest], self._began[oldest] = turning.second_sums(rows), scene.times[start]
        self._seconds[:, self._began < now - self._settings.leader_s - 1] = 0.0  # after a pause in the frames
        self._verdict = judge_leader(self._seconds, self._settings)
        return self._verdict
