"""The camera process's own thread for the camera: it takes every frame, and minds the camera's health."""

import time
from collections.abc import Iterator
from contextlib import closing

from msgspec.structs import replace

from rig.bus.messages import FrameArrived, Stimulus
from rig.experiment.cameras import open_camera, rate_complaint
from rig.processes.link import Link
from rig.virtual.camera import VirtualDevice
from tracker.sources import Frame
from tracker.sources.cameras import FootageCamera
from tracker.sources.vetting import Rate, VettedCamera

LOOK_EVERY_S = 1.0


class Intake:
    """The frames of the trial are numbered and timed from its start."""

    def __init__(self, link: Link) -> None:
        assert link.wiring.frames
        experiment = link.plan.experiment
        camera = open_camera(experiment, experiment.fish, link.wiring.projected)
        self._camera = VettedCamera(camera, link.plan.fps) if experiment.hardware else camera
        self._link, self._ring, self.rate = link, link.wiring.frames, Rate()
        self._origin: tuple[int, float] | None = None
        self._looked_at, self._off_rate = 0.0, False

    def arrivals(self) -> Iterator[tuple[Frame, int, bool]]:
        """Each frame, when it arrived, and whether the trial has begun."""
        with closing(self._camera):
            while not self._link.stopping.is_set():
                frame, arrival_ns = self._camera.grab(), time.perf_counter_ns()
                self._link.plan.calibration.require_size(frame.image.shape)
                self.rate.count(frame)
                begun = self._link.started.is_set() and self._link.trial_time(arrival_ns / 1e9) >= 0
                if not begun and isinstance(self._camera, VettedCamera):
                    self._camera.jumps.clear()  # a first frame that waited in the driver looks like one
                if isinstance(self._camera, FootageCamera):
                    self._camera.held = not begun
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
        elif isinstance(self._camera, VettedCamera) and time_s - self._looked_at > LOOK_EVERY_S:
            self._looked_at = time_s
            self._report_changes(self._camera)
        return Frame(number, time_s, frame.image)

    def _report_changes(self, camera: VettedCamera) -> None:
        link, fps = self._link, self.rate.fps
        if camera.jumps:
            link.say(
                "warning",
                f"The camera's clock jumped by {sum(camera.jumps):+.1f} s. The recorded times don't.",
            )
            camera.jumps.clear()
        if fps and bool(complaint := rate_complaint(fps, link.plan.fps)) != self._off_rate:
            self._off_rate = not self._off_rate
            link.say("warning", complaint or f"The camera is back at {link.plan.fps:g} frames a second.")
