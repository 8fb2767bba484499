"""Runs a live trial as a user would, and watches it from outside. The tests do it this way too."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

import rig
from rig.bus.messages import Event, Network
from rig.session.reader import Session

T = TypeVar("T")
PROCESSES = "camera", "estimator", "policy", "projector", "recorder", "console"  # in the order of their start
MARK = "TRIAL_FOLDER"  # in the environment of every process that a trial starts, orphans too


def steered(camera: str) -> str:
    """A closed-loop experiment, so that it has every process. Its decisions outlast a busy machine."""
    return f"""
fish = 5
[camera]
{camera}
[limits]
stale_s = 10
[[protocol.conditions]]
label = "steered"
seconds = 600
policy = "set_point"
share = 0.3
"""


def lingering(find: Callable[[], set[T]]) -> set[T]:
    """What `find` still finds after 10 s."""
    deadline = time.perf_counter() + 10
    while (found := find()) and time.perf_counter() < deadline:
        time.sleep(0.1)
    return found


class Trial:
    """A trial that is under way. On leaving, none of its processes may be left."""

    def __init__(
        self,
        folder: Path,
        experiment: str,
        command: Sequence[str] = ("-m", "rig", "run", "--headless"),
        env: Mapping[str, str] = {},
        **popen: object,
    ) -> None:
        folder.mkdir(exist_ok=True)
        (file := folder / "e.toml").write_text(experiment)
        self.folder, self._log = folder / "session", folder / "output.txt"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, *command, file, "--out", self.folder],
                stdin=subprocess.PIPE,
                env={**os.environ, **env, MARK: str(self.folder)},
                start_new_session=True,
                **{"stdout": log, "stderr": log} | popen,
            )

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        try:
            if not failed:
                self.process.wait(200)
                left = lingering(self.family)
                assert not left, f"{left} were left behind"
        finally:
            for process in self.family():
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    @property
    def session(self) -> Session:
        return rig.open_session(self.folder)

    @property
    def output(self) -> str:
        return self._log.read_text()

    def wait_until(self, happened: Callable[[Session], object]) -> None:
        deadline = time.perf_counter() + 120
        while self.process.poll() is None and time.perf_counter() < deadline:
            with suppress(rig.UserError):
                if happened(self.session):
                    return
            time.sleep(0.1)
        raise AssertionError(f"It never happened.\n{self.output[-2000:]}")

    def wait_for_networks(self, more: int) -> None:
        before = self.session.count(Network) if self.folder.exists() else 0
        self.wait_until(lambda session: session.count(Network) >= before + more)

    def wait_for_event(self, text: str, times: int = 1) -> None:
        self.wait_until(lambda session: sum(text in event.text for event in session.messages(Event)) >= times)

    def family(self) -> set[psutil.Process]:
        everyone = psutil.process_iter(["environ"], ad_value={})
        return {each for each in everyone if each.info["environ"].get(MARK) == str(self.folder)}

    def processes(self) -> dict[str, psutil.Process]:
        """Of a closed-loop trial. Valid until one has been restarted."""
        supervisor = psutil.Process(self.process.pid)
        ours = [child for child in supervisor.children() if "spawn_main" in " ".join(child.cmdline())]
        ours.sort(key=lambda child: (child.create_time(), child.pid))
        return {"supervisor": supervisor, **dict(zip(PROCESSES, ours, strict=True))}

    def type(self, line: str) -> None:
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def stop(self) -> None:
        self.process.communicate(b"stop\n", 200)
