"""The recorder process: stores every message, and films every frame of a live run.

It waits for the disk only in other threads, so that a slow disk costs memory and never a frame.
"""

import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Literal

from rig.bus.messages import RECORDED, Event, FrameArrived, Message, Network, Progress
from rig.errors import RigFailure
from rig.processes.filming import Filming
from rig.processes.link import Link
from rig.session.writer import RecordingWriter

HEARS = RECORDED
COMMIT_EVERY_S = 0.25


def main(link: Link) -> None:
    filming = Filming(link.plan, link.wiring.frames) if link.wiring.frames else None
    link.ready()
    try:
        _record(link, filming, Scribe(link, filming))
    except sqlite3.OperationalError as error:
        raise RigFailure(f"The recorder can't write to {link.plan.folder}: {error}.") from None


def _record(link: Link, filming: Filming | None, scribe: "Scribe") -> None:
    expected: Counter[tuple[str, str]] = Counter()
    committed_at = link.now()
    for message in link.messages(until={*link.plan.stages, "supervisor"} - {link.name}):
        if message:
            scribe.add(message)
            sender = message.topic, getattr(message, "stage", "")
            lost, expected[sender] = message.seq - expected[sender], message.seq + 1
            # The supervisor numbers its events for all stages together, and a restart explains its own gap.
            if lost > 0 and not isinstance(message, Event) and not getattr(message, "reset", False):
                scribe.note("failed", f"{lost} {message.topic} messages were lost.")
        if isinstance(message, FrameArrived) and filming:
            filming.add(message)
        if scribe.idle and (message is None or link.now() - committed_at > COMMIT_EVERY_S):
            scribe.commit()
            committed_at = link.now()
            if filming and (reason := filming.news()):
                link.say("warning", f"The video is losing frames, as {reason}. The tracks go on.")

    if link.orphaned.is_set():
        scribe.note("failed", "The supervisor died.")
    scribe.commit()
    if filming:
        for _ in filming.finish():
            scribe.commit()
        if complaint := filming.complaint():
            scribe.note("warning", complaint)
    scribe.close()


class Scribe:
    """Gathers messages, and commits them in a thread of its own. Each commit is the recorder's pulse."""

    def __init__(self, link: Link, filming: Filming | None) -> None:
        self._link, self._filming, self._notes = link, filming, count()
        self._batch: list[Message] = []
        self._stored_frame = -1
        self._thread = ThreadPoolExecutor(1)
        self._writing = self._thread.submit(self._open)

    @property
    def idle(self) -> bool:
        return self._writing.done()

    def add(self, message: Message) -> None:
        self._batch.append(message)

    def note(self, kind: Literal["warning", "failed", "closed"], text: str = "") -> None:
        event = Event(time_s=self._link.now(), stage=self._link.name, kind=kind, text=text)
        event.seq, event.sent_ns = next(self._notes), time.perf_counter_ns()
        self.add(event)

    def commit(self) -> None:
        """Waits for the commit before, and raises whatever that one did."""
        self._writing.result()
        self._writing, self._batch = self._thread.submit(self._write, self._batch), []

    def close(self) -> None:
        self.note("closed")
        self.commit()
        self._writing.result()
        self._writer.close()

    def _open(self) -> None:
        self._writer = RecordingWriter(self._link.plan.folder)

    def _write(self, batch: list[Message]) -> None:
        for message in (*(self._filming.collect() if self._filming else ()), *batch):
            self._writer.write(message)
            if isinstance(message, Network):
                self._stored_frame = message.frame
        self._writer.commit()
        self._link.bus.publish(Progress(frame=self._stored_frame))
        self._link.pulse.beat()
