"""What every live camera offers."""

import time
from collections.abc import Iterator
from typing import Protocol

from tracker.sources import Frame, SourceError
from tracker.sources.footage import Footage

SILENT_S = 3.0  # a camera that gives no picture for this long has failed


class Camera(Protocol):
    def grab(self) -> Frame:
        """Wait for the next frame. Call it without pause, or the driver's buffers fill with stale ones."""

    def close(self) -> None: ...


class FootageCamera:
    """Recorded footage at its own pace, in place of a camera."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._frames: Iterator[Frame] = footage.frames()
        self._start: float | None = None

    def grab(self) -> Frame:
        frame = next(self._frames, None)
        if frame is None:
            raise SourceError(f"The footage in {self._footage.files[0]} ended before the trial did.")
        self._start = self._start or time.perf_counter()
        time.sleep(max(self._start + frame.time_s - time.perf_counter(), 0))
        return frame

    def close(self) -> None:
        pass
