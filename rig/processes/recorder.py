"""The recorder process: stores every message, and films every frame of a live run."""

import time
from collections import Counter
from itertools import count
from typing import Literal

from rig.bus.messages import RECORDED, Event, FrameArrived, Network, Progress
from rig.processes.filming import Filming
from rig.processes.link import Link
from rig.session.writer import RecordingWriter

HEARS = RECORDED
COMMIT_EVERY_S = 0.25


def main(link: Link) -> None:
    filming = Filming(link.plan, link.wiring.frames) if link.wiring.frames else None
    link.ready()
    writer = RecordingWriter(link.plan.folder)
    events = count()

    def note(kind: Literal["warning", "failed", "closed"], text: str = "") -> None:
        event = Event(time_s=link.now(), stage=link.name, kind=kind, text=text)
        event.seq, event.sent_ns = next(events), time.perf_counter_ns()
        writer.write(event)

    expected: Counter[tuple[str, str]] = Counter()
    stored_frame, committed_at = -1, link.now()
    for message in link.messages(until={*link.plan.stages, "supervisor"} - {link.name}):
        if message:
            writer.write(message)
            sender = message.topic, getattr(message, "stage", "")
            if message.seq > expected[sender]:
                note("failed", f"{message.seq - expected[sender]} {message.topic} messages were lost.")
            expected[sender] = message.seq + 1
        if isinstance(message, Network):
            stored_frame = message.frame
        if isinstance(message, FrameArrived) and filming:
            filming.add(message)
        if message is None or link.now() - committed_at > COMMIT_EVERY_S:
            for filmed in filming.collect() if filming else []:
                writer.write(filmed)
            writer.commit()
            link.bus.publish(Progress(frame=stored_frame))
            committed_at = link.now()

    if filming:
        filming.finish()
        for filmed in filming.collect():
            writer.write(filmed)
        if complaint := filming.complaint():
            note("warning", complaint)
    if link.orphaned.is_set():
        note("failed", "The supervisor died.")
    note("closed")
    writer.close()
