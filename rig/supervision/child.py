"""The supervisor's handle on one process."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rig.planning.plan import Plan
from rig.processes.link import Command, Failure, Ready, Report, Wiring, run_child
from rig.processes.pulse import Pulse

# Each stage has about one core to itself, so a library's own threads would only add to the jitter.
ONE_THREAD = dict.fromkeys(
    [
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ],
    "1",
)


class Child:
    def __init__(self, name: str, plan: Plan, wiring: Wiring) -> None:
        self.name, self.pulse, self.ended = name, Pulse(), False
        self.ready: Ready | None = None
        spawn = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(
            target=run_child, args=(name, plan, wiring, theirs, self.pulse), name=name
        )
        with theirs, _inheritance():
            self._process.start()

    def tell(self, command: Command) -> None:
        with suppress(OSError):  # it has died, which `listen` will find
            self.pipe.send(command)

    def listen(self) -> Report:
        """Its report, or its death. Call this when its pipe is readable."""
        try:
            report = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            return Failure(f"The {self.name} died (exit code {self._process.exitcode}).", users_mistake=False)
        if isinstance(report, Ready):
            self.ready = report
        return report

    def kill(self) -> None:
        self.ended = True
        self._process.kill()
        self._process.join(5)  # one that is stuck in a driver may take any time to go


@contextmanager
def _inheritance() -> Iterator[None]:
    """What a child must have before it runs any code of ours: one thread, and deafness to Ctrl-C."""
    environment, handler = os.environ.copy(), signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(ONE_THREAD)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        os.environ.clear()
        os.environ.update(environment)
