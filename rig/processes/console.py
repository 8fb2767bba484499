"""The console's process. It serves the Live view, and gives way to the trial when the cores are busy."""

import os
import sys
import time
from typing import Any

from rig.console.scenery import describe_tank
from rig.planning.plan import Plan
from rig.processes.link import Link

HEARS = ()  # the view listens on its own, and only while a page asks
FAREWELL_S = 0.6  # for a page to learn how the run ended


def main(link: Link) -> None:
    _give_way()
    from rig.console.live import LiveView
    from rig.console.server import serve

    assert link.wiring.door
    view = LiveView(_describe(link.plan), link.wiring.bus.listen_to, link.wiring.glimpses, link.send)
    server = serve(link.wiring.door, "live", [view.describe, view.snapshot, view.order])
    link.report()
    while not link.stopping.wait(1):
        view.rest_if_unwatched()
        server.call_soon_threadsafe(link.pulse.beat)  # so the view and the server must both be working
    time.sleep(FAREWELL_S * view.watched)


def _describe(plan: Plan) -> dict[str, Any]:
    protocol = plan.experiment.protocol
    schedule = protocol.schedule(plan.calibration.arena.centre) if protocol else plan.schedule
    return describe_tank(plan.calibration, plan.experiment.fish) | {
        "folder": str(plan.folder),
        "live": plan.live,
        "fps": plan.fps,
        "duration_s": plan.frames / plan.fps if plan.frames else None,
        "periods": [(step.label, step.start_s, step.end_s) for step in schedule.steps] if schedule else [],
    }


def _give_way() -> None:
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        windll.kernel32.SetPriorityClass(c_void_p(-1), 0x4000)  # this process; below normal
    else:
        os.nice(10)
