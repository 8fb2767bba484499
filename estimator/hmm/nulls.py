"""The chance to compare the data with: neighbours as they would be if the fish ignored each other."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from ..kinematics import Flags, Floats
from .confounds import carousel_positions, riding, settling_time, time_course
from .observations import WHOLE_TRIAL, Observations
from .rearrangements import BLOCK_S, Shifts, Swaps

MOST_HELD = 0.6  # of a condition; a longer answer to its onset leaves too little to shift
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
        return Design((Null("shuffle", partial(_shuffle, observations)),), notes=(SHUFFLE,))

    seconds = observations.ticks * observations.step_s
    held, pace = np.zeros(len(seconds), bool), np.ones(len(seconds))
    peers, untestable, notes = [], [], []
    for condition in observations.conditions:
        inside = np.array([s.condition == condition for s in observations.stretches])[observations.stretch]
        if not inside.any():
            continue
        alone, swappable = observations.of(condition), _swappable(observations, condition)
        where = "the recording" if condition == WHOLE_TRIAL else f"condition {condition}"
        settling = settling_time(alone, BLOCK_S)
        early = inside & (seconds < settling)
        lasting = early.sum() > MOST_HELD * inside.sum()
        if (rides := riding(alone)) or (lasting and not swappable):
            held |= inside
            untestable.append(condition)
            notes.append((RIDING if rides else LASTING).format(where))
            continue
        peers += swappable
        if lasting:
            pace[inside] = time_course(alone)
        elif early.any():
            held |= early
            notes.append(SETTLING.format(where, settling))
    nulls = () if held.all() else _nulls(observations, held, pace, peers)
    return Design(nulls, tuple(untestable), tuple(notes))


def _nulls(observations: Observations, held: Flags, pace: Floats, peers: list[list[int]]) -> tuple[Null, ...]:
    positions = observations.stack([carousel_positions(stretch) for stretch in observations.stretches])
    shifts = Shifts(observations, positions, held, pace)
    swaps = [Swaps(observations, positions, stretches) for stretches in peers]
    by_shifts = Null("time shifts", partial(_rearrange, observations, shifts, []))
    by_swaps = Null("trial swaps", partial(_rearrange, observations, shifts, swaps))
    return (by_shifts, by_swaps) if swaps else (by_shifts,)


def _rearrange(observations: Observations, shifts: Shifts, swaps: list[Swaps], rng: Generator) -> Floats:
    neighbours = shifts.draw(rng)
    for each in swaps:  # the shifts stay where a condition has too few trials to swap
        each.draw_into(neighbours, rng)
    return observations.rows(neighbours)


def _shuffle(observations: Observations, rng: Generator) -> Floats:
    return rng.permutation(observations.neighbour_speed)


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
