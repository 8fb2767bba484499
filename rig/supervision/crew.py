"""A run's processes: which of them have died or hung, and which of those may come back."""

import math
import time
from collections import defaultdict
from multiprocessing.connection import wait
from typing import Any, NamedTuple

from rig.bus.messages import EventKind
from rig.planning.plan import Plan
from rig.processes.link import Command, Failure, Ready, Report, Start, Stop, Wiring
from rig.processes.orders import Order, Orders
from rig.supervision.child import Child

LOOK_EVERY_S = 0.1
HUNG_S = 5.0
LOADING_S = 30.0  # for a process that gets ready during the trial
DISK_S = 30.0  # for one that waits for a disk; the recorder loses nothing meanwhile
RESTARTS_A_MINUTE = 5  # more would only take the processor from the tracker
FAREWELL_S = 1.0


class News(NamedTuple):
    stage: str
    kind: EventKind
    text: str = ""


class Crew:
    def __init__(self, plan: Plan, wiring: Wiring, orders: Orders) -> None:
        self._plan, self._wiring, self._orders = plan, wiring, orders
        self._children: dict[str, Child] = {}
        self._start: Start | None = None
        self._restarted_at: defaultdict[str, list[float]] = defaultdict(list)
        self._down_since: dict[str, float] = {}
        self.news: list[News] = []  # for the supervisor to publish
        self.failures: dict[str, Failure] = {}  # those that end the run, in their order
        self.ending = False

    def assemble(self) -> None:
        for name in (*self._plan.stages, "console"):
            self._spawn(name)

    @property
    def found(self) -> dict[str, Any] | None:
        """What the stages found as they started, once all of them are ready."""
        reports = [self._children[name].ready for name in self._plan.stages]
        return (
            {k: v for report in reports if report for k, v in report.found.items()} if all(reports) else None
        )

    @property
    def working(self) -> set[str]:
        """The stages that have not ended. The console is none: nothing waits for it."""
        return {name for name, child in self._children.items() if not child.ended} - {"console"}

    def start(self, at_ns: int) -> None:
        self._start = Start(at_ns)
        for name in self._children:
            self.tell(name, self._start)

    def tell(self, name: str, command: Command) -> None:
        self._children[name].tell(command)

    def stop(self) -> None:
        """The camera and the projector stop when told. The others follow, once they have had everything."""
        self.ending = True
        for name in self.working:
            if self._children[name].ready:
                self.tell(name, Stop())
            else:  # it is being restarted, and may have missed the camera's last word
                self._children[name].kill()
                self.news.append(News(name, "finished"))

    def attend(self) -> None:
        """Wait a moment for reports, and deal with them and with any silence."""
        running = [child for child in self._children.values() if not child.ended]
        readable = wait([child.pipe for child in running], LOOK_EVERY_S)
        for child in running:
            if child.pipe in readable:
                self._hear(child, child.listen())
            elif child.pulse.silent_s() > self._patience_s(child):
                self._hear(child, Failure(f"The {child.name} hung.", users_mistake=False))

    def dismiss(self) -> None:
        if (console := self._children.get("console")) and console.ready and not console.ended:
            console.tell(Stop())
            console.pipe.poll(FAREWELL_S)
        for child in self._children.values():
            child.kill()

    def _hear(self, child: Child, report: Report) -> None:
        name = child.name
        if isinstance(report, Order):
            self._orders.put(report)
        elif isinstance(report, Ready):
            if since := self._down_since.pop(name, None):
                gap_s = time.perf_counter() - since
                self.news.append(News(name, "warning", f"The {name} is back, after a gap of {gap_s:.1f} s."))
        elif report and self._dispensable(name):
            self._down_since.setdefault(name, time.perf_counter() - child.pulse.silent_s())
            child.kill()
            self._replace(name, report.text)
        else:
            child.kill()
            self.ending = True
            if report:
                self.failures[name] = report
                self.news.append(News(name, "failed", report.text))

    def _dispensable(self, name: str) -> bool:
        """A replay can be run again, so it stops rather than leave a gap."""
        under_way = self._plan.live and self._start is not None
        return name == "console" or (name in ("estimator", "policy") and under_way)

    def _replace(self, name: str, cause: str) -> None:
        now, restarts = time.perf_counter(), self._restarted_at[name]
        if self.ending or sum(now - then < 60 for then in restarts) >= RESTARTS_A_MINUTE:
            self.news += News(name, "warning", f"{cause} It was not started again."), News(name, "finished")
            return
        restarts.append(now)
        self.news.append(News(name, "warning", f"{cause} It was restarted."))
        self._spawn(name)
        if self._start:
            self.tell(name, self._start)

    def _patience_s(self, child: Child) -> float:
        if not self._plan.live:
            return DISK_S if self.ending else math.inf
        if not child.ready:
            return LOADING_S if self._start else math.inf  # a first run compiles
        return DISK_S if child.name == "recorder" else HUNG_S

    def _spawn(self, name: str) -> None:
        wiring = self._wiring if name == "console" else self._wiring._replace(door=None)
        self._children[name] = Child(name, self._plan, wiring)
