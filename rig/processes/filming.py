"""The recorder's video thread. Encoding has a thread of its own so that it can never hold up the tracks."""

import math
import threading
import time
from collections import deque
from contextlib import suppress
from queue import Full, Queue

import av
import numpy as np

from rig.bus.messages import FrameArrived, FrameFilmed
from rig.bus.ring import Ring, RingAddress
from rig.processes.plan import Plan
from rig.session.manifest import VIDEO
from rig.session.video import VideoWriter

BACKLOG_BYTES = 1_000_000_000  # of frames that may wait for a slow encoder or disk


class Filming:
    def __init__(self, plan: Plan, frames: RingAddress) -> None:
        self._plan, self._ring = plan, Ring(frames)
        self._waiting: Queue[tuple[FrameArrived, np.ndarray] | None] = Queue(
            BACKLOG_BYTES // math.prod(frames.shape)
        )
        self._done: deque[FrameFilmed] = deque()
        self._offered, self._filmed, self._trouble = 0, 0, "the encoder fell behind"
        self._thread = threading.Thread(target=self._encode, daemon=True)
        self._thread.start()

    def add(self, frame: FrameArrived) -> None:
        self._offered += 1
        if (image := self._ring.read(frame.frame)) is not None:
            with suppress(Full):
                self._waiting.put_nowait((frame, image))

    def collect(self) -> list[FrameFilmed]:
        """The frames that have gone into the video since the last call."""
        return [self._done.popleft() for _ in range(len(self._done))]

    def finish(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def complaint(self) -> str | None:
        missing = self._offered - self._filmed
        return f"The video lacks {missing} of {self._offered} frames: {self._trouble}." if missing else None

    def _encode(self) -> None:
        frames, writer = iter(self._waiting.get, None), None
        try:
            for frame, image in frames:
                # Opened late, as the session's folder is made only once every process is ready.
                writer = writer or VideoWriter(self._plan.folder / VIDEO, image.shape[1::-1], self._plan.fps)
                writer.write(image, frame.time_s)
                self._done.append(
                    FrameFilmed(seq=self._filmed, sent_ns=time.perf_counter_ns(), frame=frame.frame)
                )
                self._filmed += 1
            if writer:
                writer.close()
        except av.FFmpegError as error:
            self._trouble = str(error.strerror)
            deque(frames, maxlen=0)  # the tracks go on without the video
