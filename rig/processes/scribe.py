"""The recorder's thread for its tables."""

import sqlite3
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import count
from typing import Literal

from rig.bus.messages import Event, Message, Network, Progress
from rig.processes.link import Link
from rig.session.space import MARGIN_BYTES, hold_space
from rig.session.writer import RecordingWriter

MOST_RESERVED_BYTES = 64_000_000  # a quarter of an hour of five fish


class Scribe:
    """Gathers messages, and commits them in a thread of its own. Each commit is the recorder's pulse."""

    def __init__(self, link: Link) -> None:
        self._link, self._notes = link, count()
        self._batch: list[Message] = []
        self._stored_frame = -1
        self._thread = ThreadPoolExecutor(1)
        self._writing = self._thread.submit(lambda: None)
        # For when another program fills the disk. A replay can be run again.
        reserved = min(link.plan.table_bytes - MARGIN_BYTES / 2, MOST_RESERVED_BYTES) * link.plan.live
        self._reserve = hold_space(link.plan.folder, reserved)

    @property
    def idle(self) -> bool:
        return self._writing.done()

    def add(self, message: Message) -> None:
        self._batch.append(message)

    def note(self, kind: Literal["warning", "failed", "closed"], text: str = "") -> None:
        event = Event(time_s=self._link.now(), stage=self._link.name, kind=kind, text=text)
        event.seq, event.sent_ns = next(self._notes), time.perf_counter_ns()
        self.add(event)

    def commit(self, also: Iterable[Message] = ()) -> None:
        """Waits for the commit before, and raises whatever that one did."""
        self._writing.result()
        self._writing, self._batch = self._thread.submit(self._write, [*self._batch, *also]), []

    def close(self) -> None:
        self.note("closed")
        self.commit()
        self._writing.result()
        self._writer.close()

    @cached_property
    def _writer(self) -> RecordingWriter:
        """Opened late, as the session's folder is made only once every process is ready."""
        return RecordingWriter(self._link.plan.folder)

    def _write(self, batch: list[Message]) -> None:
        try:
            self._writer.store(batch)
        except sqlite3.OperationalError:
            if self._reserve.closed:
                raise
            self._reserve.close()
            self._writer.store(batch)
            self._link.say(
                "warning", "The disk is full. The tracks go on in a small reserve. Free some space now."
            )
        self._stored_frame = max(
            (m.frame for m in batch if isinstance(m, Network)), default=self._stored_frame
        )
        self._link.bus.publish(Progress(frame=self._stored_frame))
        self._link.pulse.beat()
