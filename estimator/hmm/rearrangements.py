"""Two ways to move whole tracks against each other.

Each finds the nearest neighbours again, and hands every fish's new neighbour back to that fish's own moments.
The speeds under study thus never change, nor do models 1 and 2.
"""

import numpy as np
from numpy.random import Generator

from ..kinematics import Flags, Floats
from .observations import Indices, Observations, nearest_index, neighbour_speeds

BLOCK_S = 60.0  # shifts stay within blocks no longer than this, so that slow drifts count as chance


class Shifts:
    """Each fish moves by its own circular shift in each block. Held moments stay as they are.

    `pace` is how quick all fish are at each moment. Speeds are scaled from one moment's to the other's.
    """

    def __init__(self, observations: Observations, positions: Floats, held: Flags, pace: Floats) -> None:
        self.positions, self.speeds, self.pace = positions, observations.speeds / pace[:, None], pace[:, None]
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
        return neighbours.reshape(moments, fish) * self.pace


class Swaps:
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
