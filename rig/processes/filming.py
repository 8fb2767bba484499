"""The recorder's video thread. Whatever becomes of the video, it never holds up or crowds out the tracks."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from queue import SimpleQueue

import av
import numpy as np

from rig.bus.messages import FrameArrived, FrameFilmed
from rig.bus.ring import Ring
from rig.planning.plan import Plan
from rig.session.manifest import RECORDING, VIDEO
from rig.session.space import free_bytes
from rig.session.video import VideoWriter

BACKLOG_BYTES = 1_000_000_000  # of frames that may wait for a slow encoder or disk
LOOK_AT_DISK_S = 0.25


class Filming:
    def __init__(self, plan: Plan, ring: Ring) -> None:
        self._plan, self._ring = plan, ring
        self._waiting: SimpleQueue[tuple[FrameArrived, np.ndarray] | None] = SimpleQueue()
        self._done: deque[FrameFilmed] = deque()
        self._offered = self._filmed = 0
        self._trouble = self._told = ""
        self._thread = threading.Thread(target=self._encode, daemon=True)
        self._thread.start()

    def add(self, frame: FrameArrived) -> None:
        self._offered += 1
        if not self._thread.is_alive():
            return
        room = self._waiting.qsize() * math.prod(self._ring.shape) < BACKLOG_BYTES
        if room and (image := self._ring.read(frame.frame)) is not None:
            self._waiting.put((frame, image))
        else:
            self._trouble = self._trouble or "the encoder or the disk fell behind"

    def collect(self) -> list[FrameFilmed]:
        """The frames that have gone into the video since the last call."""
        return [self._done.popleft() for _ in range(len(self._done))]

    def news(self) -> str:
        """Why frames are being lost, once for each reason."""
        told, self._told = self._told, self._trouble
        return "" if self._told == told else self._told

    def finish(self) -> Iterator[list[FrameFilmed]]:
        """Works off the backlog, collecting whenever that has moved on."""
        self._waiting.put(None)
        while self._thread.is_alive() or self._done:
            self._thread.join(0.25)
            if self._done:
                yield self.collect()

    def complaint(self) -> str | None:
        missing = self._offered - self._filmed
        return (
            f"The video lacks {missing} of {self._offered} frames, as {self._trouble}." if missing else None
        )

    def _encode(self) -> None:
        frames = iter(self._waiting.get, None)
        if not (first := next(frames, None)):  # only now is there a session's folder
            return
        plan, looked_at = self._plan, -math.inf
        try:
            with closing(VideoWriter(plan.folder / VIDEO, plan.calibration.camera_size, plan.fps)) as writer:
                for frame, image in chain([first], frames):
                    if frame.time_s - looked_at > LOOK_AT_DISK_S:
                        looked_at = frame.time_s
                        if self._crowds_the_tables():
                            self._trouble = "the disk is nearly full"
                            return
                    writer.write(image, frame.time_s)
                    self._done.append(
                        FrameFilmed(seq=self._filmed, sent_ns=time.perf_counter_ns(), frame=frame.frame)
                    )
                    self._filmed += 1
        except (av.FFmpegError, OSError) as error:
            self._trouble = f"it can't be written ({error.strerror})"

    def _crowds_the_tables(self) -> bool:
        folder, table_bytes = self._plan.folder, self._plan.table_bytes
        still_needed = max(table_bytes - (folder / RECORDING).stat().st_size, table_bytes / 2)
        return free_bytes(folder) < still_needed
