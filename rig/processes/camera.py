"""The camera process: publishes every frame that arrives, and the tracks of the newest.

The camera runs and the fish are tracked from before time 0, so that no stale frame waits in the driver and
the first frame of the trial is like any other.
"""

import time

from rig.bus.messages import Stimulus
from rig.errors import RigFailure, UserError
from rig.experiment.cameras import rate_complaint
from rig.processes.findings import publish_findings
from rig.processes.glimpses import Glimpses
from rig.processes.handoff import Stalled, newest_only
from rig.processes.intake import Intake
from rig.processes.link import Link
from rig.stages.tracking import TrackingStage
from tracker.sources.cameras import SILENT_S

HEARS = [Stimulus]
WARM_UP_S = 0.15
STALLED_S = SILENT_S + 0.5  # a camera that can say what is wrong with it has done so by then


def main(link: Link) -> None:
    try:
        _track(link, Intake(link))
    except Stalled:
        raise RigFailure(
            f"The camera has delivered no picture for {SILENT_S:g} s. Check its cable."
        ) from None


def _track(link: Link, intake: Intake) -> None:
    plan, arrivals = link.plan, newest_only(intake.arrivals(), STALLED_S)
    previews = (frame.image for _, (frame, _, _) in zip(range(5), arrivals, strict=False))
    stage = TrackingStage(plan.experiment, plan.calibration, previews)
    glimpses = Glimpses(link)

    ready_at, reported, warming_up = time.perf_counter() + WARM_UP_S, False, True
    try:
        for frame, arrival_ns, begun in arrivals:
            link.pulse.beat()
            if begun and warming_up:
                stage.begin()
                warming_up = False
            tracks = stage.step(frame, arrival_ns)
            if begun:
                link.bus.publish(tracks)
                publish_findings(link, stage, frame.time_s)
            elif not reported and time.perf_counter() > ready_at and (delivered_fps := intake.rate.fps):
                if plan.experiment.hardware and (complaint := rate_complaint(delivered_fps, plan.fps)):
                    raise UserError(complaint)
                link.report(**stage.found, delivered_fps=round(delivered_fps, 2))
                reported = True
            glimpses.offer(frame.image, tracks)
    finally:
        if not warming_up:
            publish_findings(link, stage, frame.time_s, last=True)
