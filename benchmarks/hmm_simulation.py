"""Simulated speeds and tracks whose truth is known, for the speed models' benchmarks and tests."""

import math
from dataclasses import dataclass, replace

import numba
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from estimator.hmm import Trial
from rig.virtual.school import School

TANK_CM = 40.0
FPS = 10
JITTER_CM = 0.01


def draw_rows(truth, count, rng):
    """(speed, neighbour speed, segment, state) from model 3, with the keys of generating_parameters.json.

    The neighbour's speeds come from a second chain without a social state of its own to follow.
    """
    transitions, means, sds = np.array(truth["G"]), np.array(truth["mu"]), np.array(truth["sd"])
    first = rng.random(count) < 1 / truth["seg"]
    first[0] = True
    stationary = np.linalg.matrix_power(transitions, 4096)[0]
    own, other = (
        _walk(transitions.cumsum(axis=1), stationary.cumsum(), first, rng.random(count)) for _ in "ab"
    )

    def gamma(mean, sd):
        return np.maximum(rng.gamma((mean / sd) ** 2, sd**2 / mean), 1e-4)  # as in the reference data

    neighbour = np.maximum(gamma(means[other % 2], sds[other % 2]), sds[2] / 2)
    return gamma(np.where(own == 2, neighbour, means[own % 2]), sds[own]), neighbour, first.cumsum(), own + 1


@numba.njit(cache=True)
def _walk(steps, start, first, chance):
    states = np.zeros(len(first), np.int64)
    for t in range(len(first)):
        limits = start if first[t] else steps[states[t - 1]]
        states[t] = int(chance[t] > limits[0]) + int(chance[t] > limits[1])
    return states


@dataclass(frozen=True)
class Scenario:
    """Fish that cruise and rest, each by its own clock, unless `social` is above 0."""

    social: float = 0.0  # the share of time that a fish copies its nearest neighbour's speed
    rest_cm_s: float = 1.0
    pixel_cm: float = 0.0  # positions are rounded to this
    doubling: bool = False  # a second condition, in which everyone swims twice as fast
    startle: float = 0.0  # at onset, speeds are this many times higher than usual, on top of the usual
    startle_s: float = 3.0
    groups_differ: float = 0.0  # the SD between groups of log speed, and of the log odds of resting
    riding: float = 0.0  # degrees a second: the fish start in a bunch, and are carried round with the dots
    drift_cm: float = 0.4  # how far a riding fish strays from its place among the dots in a second
    surge_cm_s: float = 0.0  # the SD of a riding fish's own surges, ahead of the dots and back

    def trials(self, count, rng, fish=5, seconds=35):
        return [self._trial(rng, fish, seconds) for _ in range(count)]

    def _trial(self, rng, fish, seconds):
        labels = np.repeat(["control", "dots"] if self.doubling else ["dots"], seconds * FPS)
        clock = np.arange(len(labels)) / FPS
        if self.riding:
            positions = self._ride(rng, fish, clock)
        else:
            pace, restful = np.exp(self.groups_differ * rng.normal(size=2))
            gain = pace * (1 + self.startle * np.exp(-clock / self.startle_s))
            gain = gain * np.where(self.doubling & (labels == "dots"), 2, 1)
            positions = _swim(
                rng, fish, gain, self.social, self.rest_cm_s, 0.25 * restful / (0.75 + 0.25 * restful)
            )
        if self.pixel_cm:
            return Trial(np.round(positions / self.pixel_cm) * self.pixel_cm, FPS, conditions=labels)
        return Trial(positions + rng.normal(0, JITTER_CM, positions.shape), FPS, conditions=labels)

    def _ride(self, rng, fish, clock):
        def complex_noise(*shape):
            return rng.normal(size=(*shape, 2)) @ [1, 1j]

        bunch = rng.uniform(9, 14) * np.exp(1j * rng.uniform(0, math.tau)) + 1.5 * complex_noise(fish)
        memory = math.exp(-1 / (0.5 * FPS))
        straying = lfilter([1 - memory], [1, -memory], complex_noise(len(clock), fish), axis=0)
        place = bunch + self.drift_cm / math.sqrt(FPS) * straying.cumsum(axis=0)
        # A surge that is soon made up for changes a fish's speed, but leaves it in the bunch.
        lead = gaussian_filter1d(rng.normal(size=place.shape), 0.5 * FPS, axis=0, mode="wrap")
        lead *= self.surge_cm_s / (FPS * np.diff(lead, axis=0).std() * np.abs(bunch))
        place *= np.exp(1j * (math.radians(self.riding) * clock[:, None] + lead))
        return TANK_CM / 2 + np.stack([place.real, place.imag], axis=-1)


def paper_sized(scenario, rng):
    """62 trials of 12 fish, without conditions, that give the paper's 445,332 rows."""
    trials = scenario.trials(61, rng, fish=12, seconds=599) + scenario.trials(1, rng, fish=12, seconds=572)
    return [replace(trial, conditions=None) for trial in trials]


def school_trial(rng, degrees_s, fish=5, seconds=35):
    """The virtual school's burst-and-coast fish under turning dots, with no pull on each other."""
    school = School(
        fish, int(rng.integers(2**32)), TANK_CM, influence=np.zeros((fish, fish)), avoidance=False
    )
    turn = math.radians(degrees_s) * np.array([[0, 1], [-1, 0]])
    positions = np.empty((seconds * FPS, fish, 2))
    for frame in positions:
        school.step(1 / FPS, (school.positions - TANK_CM / 2) @ turn)
        frame[:] = school.positions
    return Trial(
        positions + rng.normal(0, JITTER_CM, positions.shape), FPS, conditions=["dots"] * len(positions)
    )


@numba.njit(cache=True)
def _swim(rng, fish, gain, social, rest_cm_s, resting_share):
    dt, rest_s, bout_s = 1 / FPS, 5.0, 6.0
    positions = np.empty((len(gain), fish, 2))
    place, heading = rng.uniform(0, TANK_CM, (fish, 2)), rng.uniform(0, math.tau, fish)
    resting, copying = rng.random(fish) < resting_share, rng.random(fish) < social
    vigour, speed = rng.normal(0, 1, fish), np.full(fish, 6.0)
    for t in range(-3 * FPS, len(gain)):  # three seconds to forget the start
        for i in range(fish):
            if rng.random() < dt / rest_s * (1 if resting[i] else resting_share / (1 - resting_share)):
                resting[i] = not resting[i]
            if rng.random() < dt / bout_s * (1 if copying[i] else social / (1 - social)):
                copying[i] = not copying[i]
            vigour[i] += -vigour[i] * dt + math.sqrt(2 * dt) * rng.normal()
            wanted = (rest_cm_s if resting[i] else 7.0) * math.exp(0.4 * vigour[i]) * gain[max(t, 0)]
            if copying[i]:
                distance = (place[:, 0] - place[i, 0]) ** 2 + (place[:, 1] - place[i, 1]) ** 2
                distance[i] = np.inf
                wanted = speed[distance.argmin()] * math.exp(0.1 * vigour[i])
            speed[i] += 0.6 * (wanted - speed[i])
            heading[i] += 0.8 * math.sqrt(dt) * rng.normal()
            # The walls turn a fish without slowing it.
            for axis in range(2):
                along = math.sin(heading[i]) if axis else math.cos(heading[i])
                if not 0 < place[i, axis] + speed[i] * along * dt < TANK_CM:
                    heading[i] = (0 if axis else math.pi) - heading[i]
            place[i, 0] += speed[i] * math.cos(heading[i]) * dt
            place[i, 1] += speed[i] * math.sin(heading[i]) * dt
        positions[max(t, 0)] = place
    return positions
