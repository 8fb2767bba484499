"""The camera process: publishes every frame that arrives, and the tracks of the newest."""

import time
from collections.abc import Iterator

from rig.bus.messages import FrameArrived, Stimulus
from rig.bus.ring import Ring
from rig.processes.handoff import newest_only
from rig.processes.link import Link
from rig.stages.tracking import TrackingStage
from rig.virtual.camera import VirtualSource
from tracker.sources import Frame

HEARS = [Stimulus]

Arrival = tuple[Frame, int]


def main(link: Link) -> None:
    assert link.wiring.frames
    source, ring = VirtualSource(link), Ring(link.wiring.frames)
    stage = TrackingStage(link.plan.experiment, link.plan.calibration, [source.preview()])
    link.ready(body_length_px=stage.body_length_px)

    def arrivals() -> Iterator[Arrival]:
        for frame in source.frames():
            arrival_ns = time.perf_counter_ns()
            ring.write(frame.number, frame.image)
            link.bus.publish(FrameArrived(frame=frame.number, time_s=frame.time_s, arrival_ns=arrival_ns))
            yield frame, arrival_ns

    for frame, arrival_ns in newest_only(arrivals()):
        link.bus.publish(stage.step(frame, arrival_ns))
    if complaint := stage.census.complaint():
        link.say("warning", complaint)
