"""The estimator process: a network for every tracks message."""

from rig.bus.messages import Event, Stimulus, Tracks
from rig.processes.link import Link
from rig.stages.estimation import EstimationStage

HEARS = [Tracks, Stimulus, Event]


def main(link: Link) -> None:
    plan = link.plan
    stage = EstimationStage(plan.experiment.fish, plan.fps, plan.experiment.estimator, plan.calibration)
    link.ready()
    stimulus = None
    for message in link.messages(until=plan.stages[:1]):
        link.pulse.beat()
        if isinstance(message, Stimulus):
            stimulus = message
        elif isinstance(message, Tracks):
            link.bus.publish(stage.step(message, stimulus))
