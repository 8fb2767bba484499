"""The supervisor's handle on one process."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rig.processes.link import Failure, Pause, Ready, Start, Stop, Wiring, run_child
from rig.processes.plan import Plan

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
        self.name = name
        self.found: dict[str, Any] | None = None  # set once it is ready
        self.failure: Failure | None = None
        self.ended = False
        spawn = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=run_child, args=(name, plan, wiring, theirs), name=name)
        with inheritance():
            self._process.start()
        theirs.close()

    def tell(self, command: Start | Pause | Stop) -> None:
        with suppress(OSError):  # it has died, which `listen` will find
            self.pipe.send(command)

    def listen(self) -> None:
        """Take in its report, or its death. Call this when its pipe is readable."""
        try:
            report = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join(1)
            report = Failure(
                f"The {self.name} died (exit code {self._process.exitcode}).", users_mistake=False
            )
        if isinstance(report, Ready):
            self.found = report.found
        else:
            self.ended, self.failure = True, report

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


@contextmanager
def inheritance() -> Iterator[None]:
    """What a child must have before it runs any code of ours: one thread, and deafness to Ctrl-C."""
    environment, handler = os.environ.copy(), signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(ONE_THREAD)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        os.environ.clear()
        os.environ.update(environment)
