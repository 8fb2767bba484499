"""Simulated schools with a known network, and the real tracks, for the network's benchmarks."""

import math

import numpy as np
from numba import njit

from benchmarks.report import DATA
from estimator.baselines import clockwise_tangent
from estimator.kinematics import unit
from rig.virtual.school import School

FPS = 60
FRAMES = 35 * FPS
CENTRE = np.array([20.0, 20.0])
NOISE_CM = 0.03  # tracking noise: 0.7 px on the paper's rig
MODERATE_DEG_S = 34.32
RING_FPS, RING_PX_PER_CM = 15, 9.2
FIRST_SEED = 10_000  # lower seeds were used to choose the defaults


def tracked(positions, seed):
    """Positions as a tracker would report them, and the direction of the paper's dots at each."""
    seen = positions + np.random.default_rng([seed, 1]).normal(0, NOISE_CM, positions.shape)
    return seen, clockwise_tangent(seen, CENTRE)


def random_network(fish, seed):
    """Each fish follows one or two others, with a total pull of 1."""
    rng = np.random.default_rng([seed, 2])
    influence = np.zeros((fish, fish))
    for i in range(fish):
        followed = rng.choice(np.delete(np.arange(fish), i), rng.integers(1, 3), replace=False)
        influence[i, followed] = 1 / len(followed)
    return influence


def steering(fish, seed, deg_s=0.0, frames=FRAMES, **manners):
    """The virtual tank's school, under dots that turn at `deg_s`."""
    school = School(fish, seed, **manners)
    spin = math.radians(deg_s) * np.array([[0.0, 1.0], [-1.0, 0.0]])
    positions = np.empty((frames, fish, 2))
    for t in range(frames):
        positions[t] = school.positions
        school.step(1 / FPS, (positions[t] - CENTRE) @ spin)
    return tracked(positions, seed)


def obeying(influence, seed, pull_cm_s, frames=FRAMES):
    """Fish that add velocities as the paper's model says, with a wandering wish and a jittery execution."""
    rng = np.random.default_rng(seed)
    fish = len(influence)
    start = rng.normal(20, 5, (fish, 2))
    return tracked(_obey(pull_cm_s * influence, start, rng.standard_normal((frames, 2, fish, 2))), seed)


@njit(cache=True)
def _obey(weights, start, chance):
    frames, _, fish, _ = chance.shape
    positions = np.empty((frames, fish, 2))
    positions[0] = start
    wish, jitter = 4.0 * chance[0, 0], chance[0, 1].copy()  # cm/s; they change over 3 s and 0.1 s
    for t in range(1, frames):
        wish += -wish / (3 * FPS) + 4.0 * math.sqrt(2 / (3 * FPS)) * chance[t, 0]
        jitter += -jitter / (0.1 * FPS) + math.sqrt(2 / (0.1 * FPS)) * chance[t, 1]
        seen = positions[max(0, t - 7)]
        velocity = wish + jitter
        for i in range(fish):
            for j in range(fish):
                if weights[i, j] > 0:
                    dx, dy = seen[j, 0] - seen[i, 0], seen[j, 1] - seen[i, 1]
                    velocity[i, 0] += weights[i, j] * dx / math.hypot(dx, dy)
                    velocity[i, 1] += weights[i, j] * dy / math.hypot(dx, dy)
        positions[t] = positions[t - 1] + velocity / FPS
    return positions


def chase(case, seed):
    """Kawashima's benchmark C1, C2 or C3: positions in px over 120 steps, and the final weights."""
    positions = np.empty((121, 3, 2))
    positions[0] = np.random.default_rng(seed).normal(300, 50, (3, 2))
    weights = np.diag([1.0, 0.0, 0.0])
    for t in range(120):
        weights[1, 0] = t >= 30
        weights[2, :2] = np.array({"C1": (1, 0), "C2": (0, 1), "C3": (1, 1)}[case]) * (t >= 60)
        towards = np.nan_to_num(unit(positions[t] - positions[t, :, None]))
        towards[0, 0] = 1, 0
        positions[t + 1] = positions[t] + (weights[..., None] * towards).sum(axis=1)
    return positions, weights


def loners(kind, fish, seed):
    """Fish that ignore each other: "free", "walls", "dots" or "bunched"."""
    if kind in ("free", "dots"):
        deg_s = MODERATE_DEG_S if kind == "dots" else 0.0
        return steering(fish, seed, deg_s, influence=np.zeros((fish, fish)), avoidance=False)

    rng = np.random.default_rng(seed)
    times = np.arange(FRAMES)[:, None] / FPS
    if kind == "walls":  # each laps the square tank at a pace of its own, either way round
        pace = rng.choice([-1, 1], fish) * rng.uniform(0.3, 0.6, fish) * np.exp(0.3 * _wander(rng, fish, 1.0))
        angle = rng.uniform(0, math.tau, fish) + np.cumsum(pace, axis=0) / FPS
        square = (np.cos(angle) ** 6 + np.sin(angle) ** 6) ** (-1 / 6)
        radius = (17 + 0.8 * _wander(rng, fish, 1.0)) * square
    else:  # they start side by side, and each keeps station over its own dots
        angle = rng.uniform(0, math.tau) + rng.normal(0, 0.2, fish) + math.radians(MODERATE_DEG_S) * times
        angle = angle + 0.08 * _wander(rng, fish, 1.0)
        radius = rng.uniform(11, 16, fish) + _wander(rng, fish, 1.0)
    return tracked(CENTRE + radius[..., None] * np.stack([np.cos(angle), np.sin(angle)], axis=-1), seed)


def _wander(rng, fish, seconds):
    """(frames, fish) smooth noise of unit variance that changes over about `seconds`."""
    bell = np.exp(-0.5 * np.linspace(-4, 4, round(4 * seconds * FPS)) ** 2)
    white = rng.standard_normal((fish, FRAMES + len(bell) - 1))
    return np.stack([np.convolve(row, bell / np.linalg.norm(bell), "valid") for row in white], axis=1)


def ring_trial(name):
    """(frames, 6, 2) pixels of real zebrafish in a ring."""
    return np.loadtxt(DATA / "zebrafish-ring" / f"{name}.txt", skiprows=1).reshape(-1, 6, 3)[..., :2]


def real_tracks():
    """Every real recording, as (name, positions, fps, px per cm)."""
    for name in ("trial1", "trial2", "trial3", "trial1_with_gaps"):
        yield name, ring_trial(name), RING_FPS, RING_PX_PER_CM
    for name in ("swimming", "frozen"):
        yield name, np.loadtxt(DATA / "tetra-pairs" / f"{name}.dat").reshape(-1, 2, 2), 25, 19.5
    table = np.loadtxt(DATA / "zebrafish-8" / "test_B_reference.csv", delimiter=",", skiprows=1)
    yield "zebrafish-8", table[:, 1:].reshape(-1, 8, 2), 28.07, 58 / 3.5  # taking a fish to be 3.5 cm long
