"""Starts the processes together, watches them, and stops them in order."""

import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import datetime
from multiprocessing.connection import wait

from msgspec.structs import replace

from rig.bus.broker import Broker
from rig.bus.client import Bus
from rig.bus.messages import Event, EventKind, Message, Network, Phase, RigState, Stimulus
from rig.bus.ring import Ring, RingAddress
from rig.errors import RigFailure, UserError
from rig.experiment.model import VirtualCamera
from rig.processes.child import Child
from rig.processes.link import Pause, Start, Stop, Wiring
from rig.processes.orders import STOPPED, Order, Orders
from rig.processes.plan import Plan
from rig.session.writer import create_session
from rig.virtual.optics import light_slots

LEAD_S = 0.05  # from the order to start to time 0
WIND_DOWN_S = 20.0  # a stage that takes longer than this to stop has hung
LOOK_EVERY_S = 0.1
POLICY_RESTARTS = 5
EVENTS_REPEATED = 100

Watcher = Callable[[Sequence[Message]], None]


def run(plan: Plan, watch: Watcher, orders: Orders, connect: Callable[[Wiring], None], hold: bool) -> None:
    """Record a session. `watch` gets the latest networks, stimuli and events several times a second.

    `connect` is told the addresses while the processes start. With `hold`, time 0 waits for an order.
    Ctrl-C ends the run in order, and then raises KeyboardInterrupt.
    """
    with ExitStack() as resources:
        if plan.experiment.hardware:
            from wakepy import keep

            resources.enter_context(keep.presenting(on_fail="pass"))  # no sleep, and no screen saver
        supervisor = Supervisor(plan, resources, watch, orders)
        connect(supervisor.wiring)
        supervisor.run(hold)


class Supervisor:
    def __init__(self, plan: Plan, resources: ExitStack, watch: Watcher, orders: Orders) -> None:
        self._plan, self._resources, self._watch, self._orders = plan, resources, watch, orders
        self._interrupted = self._stopping = False
        self._restarts, self._paused_s = 0, 0.0
        self._paused_at: float | None = None
        self._events: deque[Event] = deque(maxlen=EVENTS_REPEATED)
        for number in (signal.SIGINT, signal.SIGTERM):
            resources.callback(signal.signal, number, signal.signal(number, self._interrupt))
        broker = Broker()
        resources.callback(broker.close)
        calibration, camera = plan.calibration, plan.experiment.camera
        frames = self._ring(round(plan.fps), calibration.camera_size) if plan.live else None
        projected = None
        if isinstance(camera, VirtualCamera) and calibration.projector_size:
            projected = self._ring(light_slots(camera.display_delay_ms), calibration.projector_size)
        self.wiring = Wiring(broker.addresses, frames, projected, self._ring(2, calibration.camera_size))
        self._children = {name: self._spawn(name) for name in plan.stages}
        self._bus = Bus(broker.addresses, [Network, Stimulus, Event])
        resources.callback(self._bus.close)

    def run(self, hold: bool) -> None:
        self._start(hold)
        while not self._stopping:
            self._attend()
            self._obey()

        # The camera and the projector stop when told. The others follow, once they have had everything.
        for child in self._children.values():
            child.tell(Stop())
        deadline = time.perf_counter() + WIND_DOWN_S
        while running := [child for child in self._running() if child.name != "recorder"]:
            self._attend()
            if time.perf_counter() > deadline:
                running[0].kill()
                deadline = time.perf_counter() + WIND_DOWN_S
        self._obey()  # a note from the last moment
        self._say("supervisor", "finished")
        while self._running():
            self._attend()
        self._raise_trouble()

    def _start(self, hold: bool) -> None:
        manifest = self._plan.manifest()  # its checksums are worked out while the children load
        early: list[Order] = []
        while (loading := any(child.found is None for child in self._children.values())) or hold:
            self._announce("starting" if loading else "waiting")
            self._listen()
            while not self._orders.empty():
                early.append(order := self._orders.get())
                hold &= order.kind != "started"
                self._interrupted |= order.kind == "stopped"
            self._raise_trouble()
        manifest = replace(manifest, created=datetime.now().astimezone())
        # The folder comes last, so that a run that can't start leaves nothing in the way of the next try.
        manifest.found["bus"] = self.wiring.bus.subscribe_to
        for child in self._children.values():
            manifest.found.update(child.found or {})
        create_session(self._plan.folder, manifest)
        for name, text in self._plan.extra_files.items():
            (self._plan.folder / name).write_text(text, "utf-8")
        self._start_ns = time.perf_counter_ns() + round(LEAD_S * 1e9)
        for child in self._children.values():
            child.tell(Start(self._start_ns))
        for order in early:
            self._orders.put(order)

    def _attend(self) -> None:
        for child in self._listen():
            if child.failure and child.name == "policy":
                self._replace_policy(child.failure.text)
            elif child.ended:
                self._stopping = True
                if child.failure:
                    self._say(child.name, "failed", child.failure.text)
        messages = self._bus.drain()
        self._events += (m for m in messages if isinstance(m, Event) and m.kind != "finished")
        self._announce("ending" if self._stopping else "running" if self._paused_at is None else "paused")
        self._watch(messages)

    def _obey(self) -> None:
        if self._interrupted and not self._stopping:
            self._say("supervisor", "stopped", STOPPED)
            self._stopping = True
        while not self._orders.empty():
            kind, text, at_ns = self._orders.get()
            if kind == "note" or (kind == "stopped" and not self._stopping):
                self._say("operator", kind, text, at_ns)
            elif kind in ("paused", "resumed") and self._plan.live and not self._stopping:
                self._say("operator", "paused" if kind == "paused" else "resumed", text, at_ns)
                self._children["projector"].tell(Pause(kind == "paused"))
                self._paused_s = self._paused_so_far()
                self._paused_at = time.perf_counter() if kind == "paused" else None
            self._stopping |= kind == "stopped"

    def _paused_so_far(self) -> float:
        return self._paused_s + (0 if self._paused_at is None else time.perf_counter() - self._paused_at)

    def _announce(self, phase: Phase) -> None:
        self._bus.publish(RigState(phase=phase, paused_s=self._paused_so_far(), events=list(self._events)))

    def _replace_policy(self, cause: str) -> None:
        """The trial goes on meanwhile, under the neutral picture."""
        del self._children["policy"]
        self._restarts += 1
        if self._stopping or self._restarts > POLICY_RESTARTS:
            self._say("policy", "warning", f"The policy hung or crashed, and was not started again. {cause}")
            self._say("policy", "finished")
        else:
            self._say("policy", "warning", f"The policy hung or crashed, and was restarted. {cause}")
            self._children["policy"] = child = self._spawn("policy")
            child.tell(Start(self._start_ns))

    def _spawn(self, name: str) -> Child:
        child = Child(name, self._plan, self.wiring)
        self._resources.callback(child.kill)
        return child

    def _running(self) -> list[Child]:
        return [child for child in self._children.values() if not child.ended]

    def _listen(self) -> list[Child]:
        """Wait a moment for reports. Returns the children that made one."""
        readable = wait([child.pipe for child in self._running()], LOOK_EVERY_S)
        reporting = [child for child in self._running() if child.pipe in readable]
        for child in reporting:
            child.listen()
        return reporting

    def _raise_trouble(self) -> None:
        for child in self._children.values():
            if child.failure:
                raise (UserError if child.failure.users_mistake else RigFailure)(child.failure.text)
        if self._interrupted:
            raise KeyboardInterrupt

    def _say(self, stage: str, kind: EventKind, text: str = "", at_ns: int | None = None) -> None:
        time_s = ((at_ns or time.perf_counter_ns()) - self._start_ns) / 1e9
        self._bus.publish(Event(time_s=time_s, stage=stage, kind=kind, text=text))

    def _ring(self, slots: int, size: tuple[int, int]) -> RingAddress:
        ring = Ring.create(slots, size[::-1])
        self._resources.callback(ring.destroy)
        return ring.address

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True
