"""How the supervisor tells a process that is working from one that hangs."""

import time
from ctypes import c_uint64
from multiprocessing.sharedctypes import RawValue

# More between two looks means that the watcher stood still too, as the whole computer may.
LONGEST_LOOK_S = 0.5


class Pulse:
    def __init__(self) -> None:
        self._beats = RawValue(c_uint64)
        self._counted, self._looked_at, self._silent_s = 0, time.perf_counter(), 0.0

    def beat(self) -> None:
        self._beats.value += 1

    def silent_s(self) -> float:
        """For how long there has been no beat. Ask several times a second."""
        beats, now = self._beats.value, time.perf_counter()
        waited_s = min(now - self._looked_at, LONGEST_LOOK_S)
        self._silent_s = self._silent_s + waited_s if beats == self._counted else 0.0
        self._counted, self._looked_at = beats, now
        return self._silent_s
