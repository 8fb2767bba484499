"""The recorder process: stores every message, and films every frame of a live run.

It waits for the disk only in other threads, so that a slow disk costs memory and never a frame.
"""

import sqlite3
from collections import Counter

from rig.bus.messages import RECORDED, Event, FrameArrived
from rig.errors import RigFailure
from rig.processes.filming import Filming
from rig.processes.link import Link
from rig.processes.scribe import Scribe

HEARS = RECORDED
COMMIT_EVERY_S = 0.25


def main(link: Link) -> None:
    filming = Filming(link.plan, link.wiring.frames) if link.wiring.frames else None
    scribe = Scribe(link)
    link.ready()
    try:
        _record(link, filming, scribe)
    except sqlite3.OperationalError as error:
        raise RigFailure(f"The recorder can't write to {link.plan.folder}: {error}.") from None


def _record(link: Link, filming: Filming | None, scribe: Scribe) -> None:
    expected: Counter[str] = Counter()
    committed_at = link.now()
    for message in link.messages(until={*link.plan.stages, "supervisor"} - {link.name}):
        if message:
            scribe.add(message)
            lost, expected[message.topic] = message.seq - expected[message.topic], message.seq + 1
            # Events have many senders, but a full queue drops every topic alike. A restart is no loss.
            if lost > 0 and not isinstance(message, Event) and not getattr(message, "reset", False):
                scribe.note("failed", f"{lost} {message.topic} messages were lost.")
        if isinstance(message, FrameArrived) and filming:
            filming.add(message)
        if scribe.idle and (message is None or link.now() - committed_at > COMMIT_EVERY_S):
            scribe.commit(filming.collect() if filming else ())
            committed_at = link.now()
            if filming and (reason := filming.news()):
                link.say("warning", f"The video is losing frames, as {reason}. The tracks go on.")

    if link.orphaned.is_set():
        scribe.note("failed", "The supervisor died.")
    scribe.commit()
    if filming:
        for filmed in filming.finish():
            scribe.commit(filmed)
        if complaint := filming.complaint():
            scribe.note("warning", complaint)
    scribe.close()
