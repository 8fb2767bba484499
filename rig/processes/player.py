"""A replay's camera process: tracks every frame of the footage, and waits for the recorder when it must."""

import time
from collections import deque
from itertools import islice
from pathlib import Path

from rig.bus.messages import FrameArrived, Progress
from rig.conditions.playback import stimulus_at
from rig.experiment.model import FileCamera
from rig.limits import require_room
from rig.processes.findings import publish_findings
from rig.processes.glimpses import Glimpses
from rig.processes.handoff import read_ahead
from rig.processes.link import Link
from rig.stages.tracking import TrackingStage
from tracker.sources.footage import open_footage

HEARS = [Progress]
DECODED_AHEAD = 8  # frames
UNRECORDED = 300  # frames by which a replay may run ahead of the recorder


def main(link: Link) -> None:
    camera = link.plan.experiment.camera
    assert isinstance(camera, FileCamera)
    footage = open_footage(Path(camera.path), camera.fps)
    second = round(footage.fps)
    previews = (frame.image for frame in islice(footage.frames(), 0, 20 * second, second))
    stage = TrackingStage(link.plan.experiment, link.plan.calibration, previews)
    glimpses = Glimpses(link)
    link.ready(**stage.found)

    recorded, unrecorded = -1, deque[int]()
    for frame in read_ahead(footage.frames(), DECODED_AHEAD):
        link.pulse.beat()
        require_room(camera.path, frame.number + 1, link.plan.experiment.fish)  # it may not state its length
        if camera.realtime:
            link.stopping.wait(frame.time_s - link.now())
        while len(unrecorded) > UNRECORDED and not link.stopping.is_set():
            if unrecorded[0] <= recorded:
                unrecorded.popleft()
            elif isinstance(progress := link.bus.receive(0.1), Progress):
                recorded = progress.frame
        if link.stopping.is_set():
            return
        late_s = link.now() - frame.time_s if camera.realtime else 0  # a camera wouldn't have waited
        arrival_ns = time.perf_counter_ns() - round(late_s * 1e9)
        if link.plan.schedule:  # from the socket that the tracks follow on, so the estimator has it first
            link.bus.publish(stimulus_at(link.plan.schedule, frame.time_s))
        link.bus.publish(FrameArrived(frame=frame.number, time_s=frame.time_s, arrival_ns=arrival_ns))
        link.bus.publish(tracks := stage.step(frame, arrival_ns))
        publish_findings(link, stage, frame.time_s)
        glimpses.offer(frame.image, tracks)
        unrecorded.append(frame.number)
    publish_findings(link, stage, frame.time_s, last=True)
    if footage.length and unrecorded[-1] + 1 < 0.98 * footage.length:
        link.say(
            "warning",
            f"The footage ends after {unrecorded[-1] + 1} of the {footage.length} frames that it states.",
            frame.time_s,
        )
