"""The most recent pictures, in shared memory: one process writes them, and others copy them out."""

import math
import time
from ctypes import Array, c_uint8
from multiprocessing.sharedctypes import RawArray

import numpy as np

EMPTY = -1


class Ring:
    """It can be handed to a process as that starts. Its memory has no name, so no kill leaves it behind."""

    def __init__(self, slots: int, shape: tuple[int, ...], memory: "Array[c_uint8] | None" = None) -> None:
        self.slots, self.shape = slots, shape
        self._memory = memory or RawArray(c_uint8, 8 + slots * (16 + math.prod(shape)))
        data = np.ctypeslib.as_array(self._memory)
        self._numbers, self._written_ns = header = np.ndarray((2, slots), np.int64, data)
        self._requested = np.ndarray(1, np.int64, data, offset=header.nbytes)
        self._pictures = np.ndarray((slots, *shape), np.uint8, data, offset=header.nbytes + 8)
        if memory is None:
            self._numbers[:] = EMPTY

    def __reduce__(self) -> tuple:
        return Ring, (self.slots, self.shape, self._memory)

    def write(self, number: int, picture: np.ndarray) -> None:
        slot = number % self.slots
        self._numbers[slot] = EMPTY
        self._pictures[slot] = picture
        self._written_ns[slot] = time.perf_counter_ns()
        self._numbers[slot] = number

    def read(self, number: int) -> np.ndarray | None:
        """A copy of that picture, or None if the writer has come round to its slot again."""
        slot = number % self.slots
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
