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
    """Recorded footage at its own pace, in place of a camera. While `held`, it repeats its picture."""

    def __init__(self, footage: Footage) -> None:
        self.held, self._frames = False, self._play(footage)
        self._start: float | None = None

    def grab(self) -> Frame:
        frame = next(self._frames)
        self._start = self._start or time.perf_counter()
        time.sleep(max(self._start + frame.time_s - time.perf_counter(), 0))
        return frame

    def close(self) -> None:
        pass

    def _play(self, footage: Footage) -> Iterator[Frame]:
        repeats = 0
        for frame in footage.frames():
            while True:
                yield Frame(frame.number + repeats, frame.time_s + repeats / footage.fps, frame.image)
                if not self.held:
                    break
                repeats += 1
        raise SourceError(f"The footage in {footage.files[0]} ended before the trial did.")
