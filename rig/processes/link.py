"""A child process's life, and its ties to the rest: the bus, the rings, and a pipe for commands."""

import gc
import os
import signal
import threading
import time
import traceback
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from rig.bus.broker import Addresses
from rig.bus.client import Bus
from rig.bus.messages import Event, EventKind, Message
from rig.bus.ring import Ring
from rig.console.address import Door
from rig.errors import MISTAKES, RigFailure
from rig.planning.plan import Plan
from rig.processes.orders import Order
from rig.processes.pulse import Pulse

ORPHAN_S = 5.0  # how long a child may take to tidy up after the supervisor has died


class Wiring(NamedTuple):
    bus: Addresses
    frames: Ring | None  # from the camera, in a live run
    projected: Ring | None  # from the projector, for the virtual camera
    glimpses: Ring  # from the tracker, for the console
    door: Door | None  # for the console alone; a restarted one keeps its address


class Ready(NamedTuple):
    found: dict[str, Any]


class Failure(NamedTuple):
    text: str
    users_mistake: bool


class Start(NamedTuple):
    at_ns: int  # time 0 of the trial


class Pause(NamedTuple):
    on: bool


class Stop(NamedTuple):
    pass


Command = Start | Pause | Stop
Report = Ready | Order | Failure | None  # the last two are a process's last word; None if all went well


class Link:
    def __init__(
        self,
        name: str,
        plan: Plan,
        wiring: Wiring,
        pipe: Connection,
        pulse: Pulse,
        hears: Collection[type[Message]],
    ):
        self.name, self.plan, self.wiring, self.pulse = name, plan, wiring, pulse
        self._pipe, self._sending = pipe, threading.Lock()
        self.stopping, self.orphaned, self.started = (threading.Event() for _ in range(3))
        self._start_ns, self.paused = time.perf_counter_ns(), False
        threading.Thread(target=self._obey, daemon=True).start()
        self.bus = Bus(wiring.bus, hears)

    def send(self, report: Report) -> None:
        with self._sending, suppress(OSError):  # the supervisor has died, which `_obey` will find
            self._pipe.send(report)

    def report(self, **found: Any) -> None:
        """Say that this process is ready, and what it found while starting."""
        gc.freeze()  # a collection that went through all that is loaded would take several frames' time
        gc.enable()
        self.pulse.beat()
        self.send(Ready(found))

    def ready(self, **found: Any) -> None:
        """Report, and wait for time 0."""
        self.report(**found)
        while not self.started.wait(0.2):
            self.pulse.beat()
        time.sleep(max(-self.now(), 0))

    def now(self) -> float:
        return self.trial_time(time.perf_counter())

    def trial_time(self, counter_s: float) -> float:
        return counter_s - self._start_ns / 1e9

    def say(self, kind: EventKind, text: str = "", time_s: float | None = None) -> None:
        self.bus.publish(
            Event(time_s=self.now() if time_s is None else time_s, stage=self.name, kind=kind, text=text)
        )

    def messages(self, until: Collection[str]) -> Iterator[Message | None]:
        """Every message up to the last word of the stages `until`, and None in each lull."""
        waiting_for = set(until)
        while waiting_for:
            message = self.bus.receive(0.1)
            if message is None and self.orphaned.is_set():
                return
            if isinstance(message, Event) and message.kind in ("finished", "failed"):
                waiting_for.discard(message.stage)
            yield message

    def _obey(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                command = self._pipe.recv()
                if isinstance(command, Start):
                    self._start_ns = command.at_ns
                    self.started.set()
                elif isinstance(command, Pause):
                    self.paused = command.on
                else:
                    self.stopping.set()
        self.orphaned.set()
        self.stopping.set()
        time.sleep(ORPHAN_S if self.started.is_set() else 0)
        os._exit(1)


def run_child(name: str, plan: Plan, wiring: Wiring, pipe: Connection, pulse: Pulse) -> None:
    """A process is a module of this package with a `main`, and the topics that it `HEARS`."""
    for number in (signal.SIGINT, signal.SIGTERM):  # these reach us too, but the supervisor gives the orders
        signal.signal(number, signal.SIG_IGN)
    gc.disable()  # until it is ready; loading is quicker so
    process = import_module(f"rig.processes.{name}")
    link = Link(name, plan, wiring, pipe, pulse, process.HEARS)
    failure = None
    try:
        process.main(link)
        link.say("finished")
    except (*MISTAKES, RigFailure) as error:
        failure = Failure(str(error), users_mistake=isinstance(error, MISTAKES))
    except Exception:
        failure = Failure(f"The {name} failed.\n{traceback.format_exc().rstrip()}", users_mistake=False)
    if not link.orphaned.is_set():
        link.bus.close()
        link.send(failure)
