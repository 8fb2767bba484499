"""Neighbours' speeds as they would be if the fish ignored each other.

Each null moves whole tracks against each other, finds the nearest neighbours again, and hands every fish's
new neighbour back to that fish's own rows. The speeds under study never change, nor do models 1 and 2.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..kinematics import Flags, Floats
from .confounds import carousel_positions, riding, settling_time
from .observations import WHOLE_TRIAL, Indices, Observations, nearest_index, neighbour_speeds

BLOCK_S = 60.0  # shifts stay within blocks no longer than this, so that slow drifts count as chance
MIN_TRIALS = 3
MIN_ARRANGEMENTS = 200  # with fewer, too many surrogates are the data themselves for p to be small

SHUFFLE = "The paper's shuffle ignores autocorrelation and conditions, so its p-value is often too small."
RIDING = (
    "In {} the fish circle together at speeds set by their distance from the centre, so neighbours would "
    "share a speed even if they ignored each other."
)
SETTLING = "Speeds may be answering to the start of {}, so time shifts count its first {:g} s as chance."
LASTING = (
    "Speeds rise or fall together through most of {}. That may be a shared answer to its start, and there "
    "are too few trials to tell that from social behaviour by swapping them."
)


@dataclass(frozen=True)
class Null:
    name: str
    draw: Callable[[Generator], Floats]  # a neighbour's speed for each row


@dataclass(frozen=True)
class Design:
    """The nulls that the data must all beat, and the conditions in which none can be trusted."""

    nulls: tuple[Null, ...]
    untestable: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def design_test(observations: Observations, null: str) -> Design:
    """Time shifts, and trial swaps as well where a condition has enough trials; or the paper's shuffle.

    Shifts keep what sets a group of fish apart, and swaps keep what follows from the time since onset.
    """
    if null == "shuffle":
        shuffle = Null("shuffle", lambda rng: rng.permutation(observations.neighbour_speed))
        return Design((shuffle,), notes=(SHUFFLE,))

    held = np.zeros(len(observations.ticks), bool)
    peers, untestable, notes = [], [], []
    for condition in observations.conditions:
        inside = np.array([s.condition == condition for s in observations.stretches])[observations.stretch]
        if not inside.any():
            continue
        hold, swappable, note = _plan(observations, condition, inside)
        held |= hold
        peers += swappable
        if note:
            notes.append(note)
        if hold[inside].all():
            untestable.append(condition)
    nulls = () if held.all() else _nulls(observations, held, peers)
    return Design(nulls, tuple(untestable), tuple(notes))


def _plan(observations: Observations, condition: str, inside: Flags) -> tuple[Flags, list[list[int]], str]:
    """For one condition: the moments not to shift, the stretches to swap, and what to tell the user."""
    alone = observations.of(condition)
    where = "the recording" if condition == WHOLE_TRIAL else f"condition {condition}"
    if riding(alone):
        return inside, [], RIDING.format(where)
    swappable = _swappable(observations, condition)
    settling = settling_time(alone, BLOCK_S)
    early = inside & (observations.ticks * observations.step_s < settling)
    if early.sum() <= inside.sum() / 2:
        return early, swappable, SETTLING.format(where, settling) if early.any() else ""
    unswapped = inside & ~np.isin(observations.stretch, [index for peers in swappable for index in peers])
    return unswapped, swappable, "" if swappable else LASTING.format(where)


def _nulls(observations: Observations, held: Flags, peers: list[list[int]]) -> tuple[Null, ...]:
    positions = observations.stack([carousel_positions(stretch) for stretch in observations.stretches])
    shifts = _Shifts(observations, positions, held)
    swaps = [_Swaps(observations, positions, stretches) for stretches in peers]

    def swap(rng: Generator) -> Floats:
        neighbours = shifts.draw(rng)  # stays only where a condition has too few trials
        for each in swaps:
            each.draw_into(neighbours, rng)
        return observations.rows(neighbours)

    by_shifts = Null("time shifts", lambda rng: observations.rows(shifts.draw(rng)))
    return (by_shifts, Null("trial swaps", swap)) if swaps else (by_shifts,)


def _swappable(observations: Observations, condition: str) -> list[list[int]]:
    """Sets of the condition's stretches that have equal shoals and are many enough to swap."""
    by_size = defaultdict(list)
    for index, stretch in enumerate(observations.stretches):
        if stretch.condition == condition != WHOLE_TRIAL and stretch.speeds.any():
            by_size[stretch.fish].append(index)
    return [
        peers
        for fish, peers in by_size.items()
        if len(peers) >= MIN_TRIALS and math.factorial(len(peers)) ** (fish - 1) >= MIN_ARRANGEMENTS
    ]


class _Shifts:
    """Each fish moves by its own circular shift in each block. Held moments stay as they are."""

    def __init__(self, observations: Observations, positions: Floats, held: Flags) -> None:
        self.positions, self.speeds = positions, observations.speeds
        planned = np.array([stretch.planned for stretch in observations.stretches])[observations.stretch]
        part = observations.ticks * np.ceil(planned * observations.step_s / BLOCK_S) // planned
        opens = held | np.roll(held, 1)
        opens |= (np.diff(observations.stretch, prepend=-1) != 0) | (np.diff(part, prepend=-1) != 0)
        self.block = np.cumsum(opens) - 1
        self.lengths = np.bincount(self.block)[:, None]
        self.start = np.flatnonzero(opens)[self.block, None]

    def draw(self, rng: Generator) -> Floats:
        moments, fish = self.speeds.shape
        # Every shift is allowed, zero too: leaving out the small ones would make the test too eager.
        shifts = rng.integers(self.lengths, size=(len(self.lengths), fish))[self.block]
        source = self.start + (np.arange(moments)[:, None] + shifts) % self.lengths[self.block]
        neighbours = np.empty(moments * fish)
        cells = source * fish + np.arange(fish)
        neighbours[cells] = neighbour_speeds(
            self.positions.reshape(-1, 2).take(cells, axis=0), self.speeds.take(cells)
        )
        return neighbours.reshape(moments, fish)


class _Swaps:
    """Each fish joins fish from other trials, at the same time since onset.

    Speeds are scaled from one trial's mean to the other's, since a quick group isn't thereby a social one.
    """

    def __init__(self, observations: Observations, positions: Floats, peers: list[int]) -> None:
        stretches = [observations.stretches[index] for index in peers]
        self.fish = np.arange(stretches[0].fish)
        self.positions, self.speeds = positions, observations.speeds
        self.pace = np.array([stretch.speeds.mean() for stretch in stretches])
        ticks = np.unique(np.concatenate([stretch.ticks for stretch in stretches]))
        # In a gap, a trial's nearest moment stands in as a neighbour. A shorter trial starts over.
        self.moments: Indices = np.array(
            [
                observations.edges[index] + nearest_index(stretch.ticks, ticks % stretch.planned)
                for index, stretch in zip(peers, stretches, strict=True)
            ]
        )
        self.real = observations.ticks[self.moments] == ticks

    def draw_into(self, neighbours: Floats, rng: Generator) -> None:
        count = len(self.fish)
        donors = rng.permuted(np.tile(np.arange(len(self.pace)), (count, 1)), axis=1)
        source, real = (table[donors].reshape(count, -1).T for table in (self.moments, self.real))
        pace = np.repeat(self.pace[donors.T], self.moments.shape[1], axis=0)
        found = pace * neighbour_speeds(
            self.positions[source, self.fish], self.speeds[source, self.fish] / pace
        )
        neighbours[source[real], np.nonzero(real)[1]] = found[real]
