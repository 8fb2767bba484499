"""What the tracker has to say besides its tracks."""

from rig.processes.link import Link
from rig.stages.tracking import TrackingStage


def publish_findings(link: Link, stage: TrackingStage, last: bool = False) -> None:
    for encounter in stage.encounters(last):
        link.bus.publish(encounter)
    for warning in stage.warnings(last):
        link.say("warning", warning)
