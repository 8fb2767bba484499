"""The projector process: draws the protocol, and publishes each picture that it showed."""

import time
from collections.abc import Callable

import pygame

from rig.bus.messages import Decision, Stimulus, Tracks
from rig.errors import UserError
from rig.processes.link import Link
from rig.stages.showing import ShowingStage
from rig.virtual.light import VirtualLight
from stimulus.painter import Painter, paint_photodiode
from stimulus.screen import Screen

HEARS = [Tracks, Decision]
STILL_S = 0.5


def main(link: Link) -> None:
    experiment, calibration = link.plan.experiment, link.plan.calibration
    assert calibration.projector_size
    stage, painter = (
        ShowingStage(experiment, calibration, link.plan.playbacks),
        Painter(experiment.dots, calibration),
    )
    screen = Screen(calibration.projector_size, experiment.projector.display, link.plan.headless)
    light = VirtualLight(link.wiring.projected) if link.wiring.projected else None

    def show(stimulus: Stimulus | None) -> int:
        painter.paint(screen.surface, stimulus.field if stimulus else None)
        paint_photodiode(
            screen.surface, experiment.projector.photodiode_px, stimulus.step + 1 if stimulus else 0
        )
        flip_ns = screen.flip()
        if light:
            light.shine(screen.surface)
        return flip_ns

    show(None)
    link.report(refresh_hz=round(1 / screen.period_s), vsync=screen.vsync)
    while not link.started.wait(0.2):  # a window that ignores its events for long is greyed out
        link.pulse.beat()
        if screen.hidden:
            screen.restore()
        if screen.was_closed():
            raise UserError("The projector's window was closed.")
    time.sleep(max(-link.now(), 0))
    if experiment.hardware and link.plan.headless:
        link.say("warning", "This was a headless rehearsal: the stimulus was recorded, but never projected.")
    try:
        _project(link, stage, screen, show)
    finally:
        if pygame.display.get_surface():
            show(None)


def _project(link: Link, stage: ShowingStage, screen: Screen, show: Callable[[Stimulus], int]) -> None:
    tracks, decision, hidden, shown_s = None, None, False, link.now()
    while not link.stopping.is_set():
        link.pulse.beat()
        time_s = link.trial_time(screen.wait_for_turn())
        if time_s >= stage.director.end_s:
            return
        for message in link.bus.drain():
            tracks = message if isinstance(message, Tracks) else tracks
            decision = message if isinstance(message, Decision) else decision
        # The time without a window is recorded as a pause, since the fish saw no condition in it.
        was_hidden, hidden = hidden, screen.hidden
        stage.director.paused = link.paused or hidden or was_hidden
        stimulus = stage.step(time_s, time.perf_counter_ns(), tracks, decision)
        stimulus.flip_ns = show(stimulus)
        link.bus.publish(stimulus)
        if time_s - shown_s > STILL_S and not was_hidden:
            link.say("warning", f"The projector's picture stood still for {time_s - shown_s:.1f} s.")
        shown_s = time_s
        if screen.was_closed():
            link.say("stopped", "The projector's window was closed.")
            return
        if hidden:
            link.say("warning", "The projector's window was minimised. The protocol pauses until it is back.")
            screen.restore()
