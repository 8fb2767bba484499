"""The projector process: draws the protocol, and publishes each picture that it showed."""

from itertools import count

from rig.bus.messages import Stimulus, Tracks
from rig.bus.ring import Ring
from rig.processes.link import Link
from rig.stages.showing import ShowingStage
from stimulus.painter import Painter
from stimulus.screen import Screen, grey_pixels

HEARS = [Tracks]


def main(link: Link) -> None:
    experiment, calibration = link.plan.experiment, link.plan.calibration
    assert experiment.protocol and calibration.projector_size
    stage = ShowingStage(experiment.protocol.schedule(calibration.arena.centre))
    screen, painter = (
        Screen(calibration.projector_size, link.plan.headless),
        Painter(experiment.dots, calibration),
    )
    virtual_light = Ring(link.wiring.projected) if link.wiring.projected else None
    pictures = count()

    def show(stimulus: Stimulus | None) -> int:
        painter.paint(screen.surface, stimulus.field if stimulus else None)
        flip_ns = screen.flip()
        if virtual_light:
            virtual_light.write(next(pictures), grey_pixels(screen.surface))
        return flip_ns

    show(None)
    link.ready()
    tracks = None
    while (time_s := link.trial_time(screen.wait_for_turn())) < stage.end_s and not link.stopping.is_set():
        tracks = next(
            (message for message in reversed(link.bus.drain()) if isinstance(message, Tracks)), tracks
        )
        stimulus = stage.step(time_s, tracks)
        stimulus.flip_ns = show(stimulus)
        link.bus.publish(stimulus)
        if screen.was_closed():
            link.say("stopped", "The projector's window was closed.")
            break
    show(None)
