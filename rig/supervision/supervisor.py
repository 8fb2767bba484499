"""Takes a run from its start to its end, as the operator orders and as its processes allow."""

import signal
import sqlite3
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import datetime

from msgspec.structs import replace

from rig.bus.broker import Broker
from rig.bus.client import Bus
from rig.bus.messages import Event, EventKind, Message, Network, Phase, RigState, Stimulus
from rig.bus.ring import Ring
from rig.console.address import open_door
from rig.errors import RigFailure, UserError
from rig.experiment.model import VirtualCamera
from rig.planning.plan import Plan
from rig.processes.link import Pause, Wiring
from rig.processes.orders import STOPPED, Order, Orders
from rig.session.space import hold_space, require_space
from rig.session.writer import RecordingWriter, create_session
from rig.supervision.crew import Crew
from rig.virtual.optics import light_slots

LEAD_S = 0.05  # from the order to start to time 0
EVENTS_REPEATED = 100
RESERVE_BYTES = 1_000_000  # held back, so that even a full disk takes the reason for a trial's end

Watcher = Callable[[Sequence[Message]], None]


def run(plan: Plan, watch: Watcher, orders: Orders, hold: bool) -> None:
    """Record a session. `watch` gets the latest networks, stimuli and events several times a second.

    With `hold`, time 0 waits for an order. Ctrl-C ends the run in order, and then raises KeyboardInterrupt.
    """
    require_space(plan.folder, plan.table_bytes)
    with ExitStack() as resources:
        supervisor = Supervisor(plan, resources, watch, orders)
        if plan.experiment.hardware:
            from wakepy import keep

            resources.enter_context(keep.presenting(on_fail="pass"))  # no sleep, and no screen saver
        supervisor.run(hold)


class Supervisor:
    def __init__(self, plan: Plan, resources: ExitStack, watch: Watcher, orders: Orders) -> None:
        self._plan, self._resources, self._watch, self._orders = plan, resources, watch, orders
        self._interrupted, self._paused_s = False, 0.0
        self._paused_at: float | None = None
        self._events: deque[Event] = deque(maxlen=EVENTS_REPEATED)
        for number in (signal.SIGINT, signal.SIGTERM):
            resources.callback(signal.signal, number, signal.signal(number, self._interrupt))
        if plan.live and sys.platform != "win32":  # a trial outlasts its terminal; the children inherit this
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        self._reserve = resources.enter_context(hold_space(plan.folder, RESERVE_BYTES))
        self._wiring = _wire(plan, resources)
        self._crew = Crew(plan, self._wiring, orders)
        resources.callback(self._crew.dismiss)
        self._crew.assemble()
        self._bus = resources.enter_context(closing(Bus(self._wiring.bus, [Network, Stimulus, Event])))

    def run(self, hold: bool) -> None:
        crew = self._crew
        self._start(hold)
        while not crew.ending:
            self._attend()
            self._obey()
        crew.stop()
        while crew.working - {"recorder"} or crew.news:
            self._attend()
        self._obey()  # a note from the last moment
        self._say("supervisor", "finished")
        while crew.working:
            self._attend()
        if "recorder" in crew.failures:
            self._close_for_the_recorder()
        self._raise_trouble()

    def _start(self, hold: bool) -> None:
        plan, crew = self._plan, self._crew
        manifest = plan.manifest()  # its checksums are worked out while the children load
        early: list[Order] = []
        while (found := crew.found) is None or hold:
            self._announce("starting" if found is None else "waiting")
            crew.attend()
            while not self._orders.empty():
                early.append(order := self._orders.get())
                hold &= order.kind != "started"
                self._interrupted |= order.kind == "stopped"
            self._raise_trouble()
        # The folder comes last, so that a run that can't start leaves nothing in the way of the next try.
        found["bus"] = self._wiring.bus.listen_to
        create_session(
            plan.folder, replace(manifest, created=datetime.now().astimezone(), found=found), plan.extra_files
        )
        self._start_ns = time.perf_counter_ns() + round(LEAD_S * 1e9)
        crew.start(self._start_ns)
        for order in early:
            self._orders.put(order)

    def _attend(self) -> None:
        crew = self._crew
        crew.attend()
        while crew.news:
            self._say(*crew.news.pop(0))
        messages = self._bus.drain()
        self._events += (m for m in messages if isinstance(m, Event) and m.kind != "finished")
        self._announce("ending" if crew.ending else "running" if self._paused_at is None else "paused")
        self._watch(messages)

    def _obey(self) -> None:
        crew = self._crew
        if self._interrupted and not crew.ending:
            self._say("supervisor", "stopped", STOPPED)
            crew.ending = True
        while not self._orders.empty():
            kind, text, at_ns = self._orders.get()
            if kind == "note" or (kind == "stopped" and not crew.ending):
                self._say("operator", kind, text, at_ns)
            elif kind in ("paused", "resumed") and self._plan.live and not crew.ending:
                self._say("operator", "paused" if kind == "paused" else "resumed", text, at_ns)
                crew.tell("projector", Pause(kind == "paused"))
                self._paused_s = self._paused_so_far()
                self._paused_at = time.perf_counter() if kind == "paused" else None
            crew.ending |= kind == "stopped"

    def _paused_so_far(self) -> float:
        return self._paused_s + (0 if self._paused_at is None else time.perf_counter() - self._paused_at)

    def _announce(self, phase: Phase) -> None:
        self._bus.publish(RigState(phase=phase, paused_s=self._paused_so_far(), events=list(self._events)))

    def _close_for_the_recorder(self) -> None:
        """If even this fails, the session reads as cut off, and the terminal has the reason."""
        self._reserve.close()
        with suppress(sqlite3.Error), closing(RecordingWriter(self._plan.folder)) as writer:
            for stage, failure in self._crew.failures.items():
                writer.write(self._event(stage, "failed", failure.text))

    def _raise_trouble(self) -> None:
        for failure in self._crew.failures.values():
            raise (UserError if failure.users_mistake else RigFailure)(failure.text)
        if self._interrupted:
            raise KeyboardInterrupt

    def _say(self, stage: str, kind: EventKind, text: str = "", at_ns: int | None = None) -> None:
        self._bus.publish(self._event(stage, kind, text, at_ns))

    def _event(self, stage: str, kind: EventKind, text: str, at_ns: int | None = None) -> Event:
        time_s = ((at_ns or time.perf_counter_ns()) - self._start_ns) / 1e9
        return Event(time_s=time_s, stage=stage, kind=kind, text=text)

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True


def _wire(plan: Plan, resources: ExitStack) -> Wiring:
    broker, door = resources.enter_context(closing(Broker())), open_door(plan.headless)
    resources.enter_context(door.listener)
    calibration, camera = plan.calibration, plan.experiment.camera
    shape, projected = calibration.camera_size[::-1], None
    if isinstance(camera, VirtualCamera) and calibration.projector_size:
        projected = Ring(light_slots(camera.display_delay_ms), calibration.projector_size[::-1])
    frames = Ring(round(plan.fps), shape) if plan.live else None
    return Wiring(broker.addresses, frames, projected, Ring(2, shape), door)
