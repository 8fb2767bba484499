"""Starts the processes together, watches them, and stops them in order."""

import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from multiprocessing.connection import wait
from typing import Literal

from rig.bus.broker import Broker
from rig.bus.client import Bus
from rig.bus.messages import Event, Message, Network, Stimulus
from rig.bus.ring import Ring, RingAddress
from rig.errors import RigFailure, UserError
from rig.experiment.model import VirtualCamera
from rig.processes.child import Child
from rig.processes.link import Start, Stop, Wiring
from rig.processes.plan import Plan
from rig.session.writer import create_session

LEAD_S = 0.05  # from the order to start to time 0
WIND_DOWN_S = 20.0  # a stage that takes longer than this to stop has hung
LOOK_EVERY_S = 0.1

Watcher = Callable[[Sequence[Message]], None]


def run(plan: Plan, watch: Watcher) -> None:
    """Record a session. `watch` gets the latest networks, stimuli and events several times a second.

    Ctrl-C ends the run in order, and then raises KeyboardInterrupt.
    """
    with ExitStack() as resources:
        Supervisor(plan, resources).run(watch)


class Supervisor:
    def __init__(self, plan: Plan, resources: ExitStack) -> None:
        self._plan, self._resources = plan, resources
        self._interrupted = False
        for number in (signal.SIGINT, signal.SIGTERM):
            resources.callback(signal.signal, number, signal.signal(number, self._interrupt))
        broker = Broker()
        resources.callback(broker.close)
        calibration, virtual = plan.calibration, isinstance(plan.experiment.camera, VirtualCamera)
        frames = self._ring(round(plan.fps), calibration.camera_size) if plan.live else None
        projected = (
            self._ring(3, calibration.projector_size) if virtual and calibration.projector_size else None
        )
        self._children = {}
        for name in plan.stages:
            self._children[name] = child = Child(name, plan, Wiring(broker.addresses, frames, projected))
            resources.callback(child.kill)
        self._bus = Bus(broker.addresses, [Network, Stimulus, Event])
        resources.callback(self._bus.close)

    def run(self, watch: Watcher) -> None:
        self._start()
        *producers, recorder = children = list(self._children.values())
        while not (self._interrupted or any(child.ended for child in children)):
            self._attend(watch)
        if not any(child.ended for child in children):
            self._say("supervisor", "stopped", "The operator stopped the run.")

        # The camera and the projector stop when told. The others follow, once they have had everything.
        for child in children:
            child.tell(Stop())
        deadline = time.perf_counter() + WIND_DOWN_S
        while running := [child for child in producers if not child.ended]:
            self._attend(watch)
            if time.perf_counter() > deadline:
                running[0].kill()
                deadline = time.perf_counter() + WIND_DOWN_S
        self._say("supervisor", "finished")
        while not recorder.ended:
            self._attend(watch)
        self._raise_trouble()

    def _start(self) -> None:
        manifest = self._plan.manifest()  # its checksums are worked out while the children load
        while any(child.found is None for child in self._children.values()):
            self._listen()
            self._raise_trouble()
        # The folder comes last, so that a run that can't start leaves nothing in the way of the next try.
        for child in self._children.values():
            manifest.found.update(child.found or {})
        create_session(self._plan.folder, manifest)
        for name, text in self._plan.extra_files.items():
            (self._plan.folder / name).write_text(text, "utf-8")
        self._start_ns = time.perf_counter_ns() + round(LEAD_S * 1e9)
        for child in self._children.values():
            child.tell(Start(self._start_ns))

    def _attend(self, watch: Watcher) -> None:
        for child in self._listen():
            if child.failure:
                self._say(child.name, "failed", child.failure.text)
        watch(self._bus.drain())

    def _listen(self) -> list[Child]:
        """Wait a moment for reports. Returns the children that made one."""
        running = [child for child in self._children.values() if not child.ended]
        readable = wait([child.pipe for child in running], LOOK_EVERY_S)
        reporting = [child for child in running if child.pipe in readable]
        for child in reporting:
            child.listen()
        return reporting

    def _raise_trouble(self) -> None:
        for child in self._children.values():
            if child.failure:
                raise (UserError if child.failure.users_mistake else RigFailure)(child.failure.text)
        if self._interrupted:
            raise KeyboardInterrupt

    def _say(self, stage: str, kind: Literal["stopped", "finished", "failed"], text: str = "") -> None:
        time_s = (time.perf_counter_ns() - self._start_ns) / 1e9
        self._bus.publish(Event(time_s=time_s, stage=stage, kind=kind, text=text))

    def _ring(self, slots: int, size: tuple[int, int]) -> RingAddress:
        ring = Ring.create(slots, size[::-1])
        self._resources.callback(ring.destroy)
        return ring.address

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True
