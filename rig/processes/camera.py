"""The camera process: publishes every frame that arrives, and the tracks of the newest.

The camera runs and the fish are tracked from before time 0, so that no stale frame waits in the driver and
the first frame of the trial is like any other.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing

import numpy as np
from msgspec.structs import replace

from rig.bus.messages import FrameArrived, Stimulus
from rig.bus.ring import Ring
from rig.errors import UserError
from rig.experiment.cameras import open_camera, rate_complaint
from rig.processes.glimpses import Glimpses
from rig.processes.handoff import newest_only
from rig.processes.link import Link
from rig.stages.tracking import TrackingStage
from rig.virtual.camera import VirtualDevice
from tracker.sources import Frame
from tracker.sources.cameras import Camera

HEARS = [Stimulus]
WARM_UP_S = 0.4
RATE_FRAMES = 20


def main(link: Link) -> None:
    plan = link.plan
    intake = Intake(link, open_camera(plan.experiment, plan.experiment.fish, link.wiring.projected))
    arrivals = newest_only(intake.arrivals())
    previews = (frame.image for _, (frame, _, _) in zip(range(5), arrivals, strict=False))
    stage = TrackingStage(plan.experiment, plan.calibration, previews)
    glimpses = Glimpses(link)

    ready_at, reported, warming_up = time.perf_counter() + WARM_UP_S, False, True
    for frame, arrival_ns, begun in arrivals:
        if begun and warming_up:
            stage.begin()
            warming_up = False
        tracks = stage.step(frame, arrival_ns)
        if begun:
            for message in (tracks, *stage.encounters()):
                link.bus.publish(message)
        elif not reported and time.perf_counter() > ready_at and len(intake.times) == RATE_FRAMES:
            delivered_fps = float(1 / np.median(np.diff(intake.times.copy())))
            if plan.experiment.hardware and (complaint := rate_complaint(delivered_fps, plan.fps)):
                raise UserError(complaint)
            link.report(**stage.found, delivered_fps=round(delivered_fps, 2))
            reported = True
        glimpses.offer(frame.image, tracks)
    for encounter in stage.encounters(last=True):
        link.bus.publish(encounter)
    if complaint := stage.census.complaint():
        link.say("warning", complaint)


class Intake:
    """Takes every frame from the camera. Those of the trial are numbered and timed from its start."""

    def __init__(self, link: Link, camera: Camera) -> None:
        assert link.wiring.frames
        self._link, self._camera, self._ring = link, camera, Ring(link.wiring.frames)
        self._origin: tuple[int, float] | None = None
        self.times: deque[float] = deque(maxlen=RATE_FRAMES)

    def arrivals(self) -> Iterator[tuple[Frame, int, bool]]:
        """Each frame, when it arrived, and whether the trial has begun."""
        with closing(self._camera):
            while not self._link.stopping.is_set():
                frame, arrival_ns = self._camera.grab(), time.perf_counter_ns()
                self._link.plan.calibration.require_size(frame.image.shape)
                self.times.append(frame.time_s)
                begun = self._link.started.is_set() and self._link.trial_time(arrival_ns / 1e9) >= 0
                yield self._announce(frame, arrival_ns) if begun else frame, arrival_ns, begun

    def _announce(self, frame: Frame, arrival_ns: int) -> Frame:
        link = self._link
        self._origin = self._origin or (frame.number, frame.time_s - link.trial_time(arrival_ns / 1e9))
        number, time_s = frame.number - self._origin[0], frame.time_s - self._origin[1]
        self._ring.write(number, frame.image)
        link.bus.publish(FrameArrived(frame=number, time_s=time_s, arrival_ns=arrival_ns))
        shown = [message for message in link.bus.drain() if isinstance(message, Stimulus)]
        if isinstance(self._camera, VirtualDevice):
            link.bus.publish(replace(self._camera.truth, frame=number, time_s=time_s))
            self._camera.field = shown[-1].field if shown else self._camera.field
        return Frame(number, time_s, frame.image)
