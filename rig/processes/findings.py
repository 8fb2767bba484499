"""What the tracker has to say besides its tracks."""

from rig.processes.link import Link
from rig.stages.tracking import TrackingStage


def publish_findings(link: Link, stage: TrackingStage, time_s: float, last: bool = False) -> None:
    """`time_s` is the frame's, since a replay doesn't keep the pace of its footage."""
    for encounter in stage.encounters(last):
        link.bus.publish(encounter)
    for warning in stage.warnings(last):
        link.say("warning", warning, time_s)
