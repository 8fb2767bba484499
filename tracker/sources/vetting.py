"""What a real camera can get wrong without saying so: repeated pictures, a jumping clock, a lower rate."""

import math
import time
from collections import deque

import numpy as np

from tracker.sources import Frame, SourceError
from tracker.sources.cameras import SILENT_S, Camera

FLAT = 16  # grey levels. A picture with less contrast, as in the dark, can repeat exactly and still be new.
JUMP_S = 0.5
DRIFT = 1e-3  # far more than any camera's clock drifts from the computer's
RATE_FRAMES = 15  # odd, so that the median is an interval that really occurred


class VettedCamera:
    """A repeated picture becomes a lost frame, as it would look like fish that stop and dart."""

    def __init__(self, camera: Camera, fps: float) -> None:
        self._camera, self._fps = camera, fps
        self._last: Frame | None = None
        self._arrival_s, self._lead_s = 0.0, -math.inf  # the most that its clock has led the computer's
        self._number_shift, self._shift_s = 0, 0.0
        self.jumps: deque[float] = deque()  # of its clock, in seconds, for whoever reports them

    def grab(self) -> Frame:
        began = time.perf_counter()
        while self._repeats((frame := self._camera.grab()).image):
            if time.perf_counter() - began > SILENT_S:
                raise SourceError(f"The camera has repeated one picture for {SILENT_S:g} s. Is it frozen?")
        self._last = self._steadied(frame, time.perf_counter())
        return self._last

    def close(self) -> None:
        self._camera.close()

    def _repeats(self, image: np.ndarray) -> bool:
        if self._last is None or not np.array_equal(sample := image[::8, ::8], self._last.image[::8, ::8]):
            return False
        return bool(np.ptp(sample) > FLAT) and np.array_equal(image, self._last.image)

    def _steadied(self, frame: Frame, arrival_s: float) -> Frame:
        """A frame can be late, but never early or older than the last. Our own clock bridges a jump."""
        number, time_s = frame.number + self._number_shift, frame.time_s + self._shift_s
        waited_s, self._arrival_s = arrival_s - self._arrival_s, arrival_s
        if (last := self._last) and (time_s <= last.time_s or time_s - arrival_s > self._lead_s + JUMP_S):
            periods = max(round(waited_s * self._fps), 1)
            bridged_s = last.time_s + periods / self._fps
            if abs(time_s - bridged_s) > JUMP_S:
                self.jumps.append(time_s - bridged_s)
            self._number_shift += last.number + periods - number
            self._shift_s += bridged_s - time_s
            number, time_s = last.number + periods, bridged_s
        self._lead_s = max(time_s - arrival_s, self._lead_s - DRIFT * waited_s)
        return Frame(number, time_s, frame.image)


class Rate:
    """The rate that a camera really delivers. It reports the one that it was asked for."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=RATE_FRAMES + 1)

    def count(self, frame: Frame) -> None:
        self._times.append(frame.time_s)

    @property
    def fps(self) -> float | None:
        """None until enough frames have come. A few lost ones don't change it."""
        return float(1 / np.median(np.diff(self._times.copy()))) if len(self._times) > RATE_FRAMES else None
