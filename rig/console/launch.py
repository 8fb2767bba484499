"""Starts a run's console, and passes its orders on. The run never waits for it, or hears of its end."""

import multiprocessing
import sys
import threading
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any

from rig.console import live
from rig.console.address import open_door
from rig.console.scenery import describe_tank
from rig.processes.child import inheritance
from rig.processes.link import Wiring
from rig.processes.orders import Orders
from rig.processes.plan import Plan

FAREWELL_S = 0.6  # for a page to learn how the run ended


def launch(plan: Plan, frames: int | None, orders: Orders, resources: ExitStack, wiring: Wiring) -> None:
    spawn = multiprocessing.get_context("spawn")
    try:
        door = open_door(plan.headless)
        ours, theirs = spawn.Pipe(duplex=False)
        arguments = door, _describe(plan, frames), wiring.bus.subscribe_to, wiring.glimpses, theirs
        process = spawn.Process(target=live.main, args=arguments, name="console", daemon=True)
        with door.listener, theirs, inheritance():
            process.start()
    except OSError as error:
        print(f"The run goes on without its console, which can't start: {error}.", file=sys.stderr)
        return
    resources.callback(process.join)
    resources.callback(process.kill)
    opened = threading.Event()
    resources.callback(lambda: time.sleep(FAREWELL_S * opened.is_set()))
    threading.Thread(target=_pass_on, args=(ours, orders, opened), daemon=True).start()


def _pass_on(pipe: Connection, orders: Orders, opened: threading.Event) -> None:
    with suppress(EOFError, OSError):
        while True:
            order = pipe.recv()
            opened.set()
            if order:
                orders.put(order)


def _describe(plan: Plan, frames: int | None) -> dict[str, Any]:
    """As plain data, so that the console needn't load the estimator."""
    protocol = plan.experiment.protocol
    schedule = protocol.schedule(plan.calibration.arena.centre) if protocol else plan.schedule
    return describe_tank(plan.calibration, plan.experiment.fish) | {
        "folder": str(plan.folder),
        "live": plan.live,
        "fps": plan.fps,
        "duration_s": frames / plan.fps if frames else None,
        "periods": [(step.label, step.start_s, step.end_s) for step in schedule.steps] if schedule else [],
    }
