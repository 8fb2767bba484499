"""The most recent pictures, in shared memory: one process writes them, and others copy them out."""

import math
import time
from multiprocessing.shared_memory import SharedMemory
from typing import NamedTuple

import numpy as np

EMPTY = -1


class RingAddress(NamedTuple):
    name: str
    slots: int
    shape: tuple[int, ...]


class Ring:
    def __init__(self, address: RingAddress) -> None:
        self.address = address
        self._memory = SharedMemory(address.name)
        self._numbers, self._written_ns = header = np.ndarray((2, address.slots), np.int64, self._memory.buf)
        self._requested = np.ndarray(1, np.int64, self._memory.buf, offset=header.nbytes)
        shape = address.slots, *address.shape
        self._pictures = np.ndarray(shape, np.uint8, self._memory.buf, offset=header.nbytes + 8)

    @classmethod
    def create(cls, slots: int, shape: tuple[int, ...]) -> "Ring":
        memory = SharedMemory(create=True, size=8 + slots * (16 + math.prod(shape)))
        ring = cls(RingAddress(memory.name, slots, shape))
        ring._numbers[:] = EMPTY
        ring._pictures[:] = 0  # claims the memory now rather than in the trial's first second
        return ring

    def write(self, number: int, picture: np.ndarray) -> None:
        slot = number % self.address.slots
        self._numbers[slot] = EMPTY
        self._pictures[slot] = picture
        self._written_ns[slot] = time.perf_counter_ns()
        self._numbers[slot] = number

    def read(self, number: int) -> np.ndarray | None:
        """A copy of that picture, or None if the writer has come round to its slot again."""
        slot = number % self.address.slots
        if number < 0 or self._numbers[slot] != number:
            return None
        picture = self._pictures[slot].copy()
        return picture if self._numbers[slot] == number else None

    def read_newest(self, before_ns: float = math.inf) -> np.ndarray | None:
        return self.read(int(self._numbers[self._written_ns <= before_ns].max(initial=EMPTY)))

    def request(self) -> None:
        """Ask for a picture, of a writer that writes none unasked."""
        self._requested[0] = True

    def take_request(self) -> bool:
        if requested := bool(self._requested[0]):
            self._requested[0] = False
        return requested

    def destroy(self) -> None:
        self._memory.unlink()
