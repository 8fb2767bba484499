"""Kills each process of a live trial, the supervisor, and all at once, 50 times in all. Takes 6 minutes."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
import psutil

import rig
from benchmarks.report import show
from rig.bus.messages import Event, FrameArrived, Network, Tracks
from rig.session.reader import Session

PROCESSES = "camera", "estimator", "policy", "projector", "recorder", "console"  # in the order of their start
RESTARTED = "estimator", "policy", "console"
VICTIMS = *PROCESSES, "supervisor", "all"


def steered(camera: str) -> str:
    """A closed-loop experiment, so that it has every process."""
    return f"""
fish = 5
[camera]
{camera}
[[protocol.conditions]]
label = "steered"
seconds = 600
policy = "set_point"
share = 0.3
"""


class Trial:
    """A trial that is under way. On leaving, none of its processes may be left."""

    def __init__(
        self,
        folder: Path,
        experiment: str,
        command: Sequence[str] = ("-m", "rig", "run", "--headless"),
        **popen: object,
    ) -> None:
        folder.mkdir(exist_ok=True)
        (file := folder / "e.toml").write_text(experiment)
        self.folder, self._known, self.output = folder / "session", {}, ""
        self._log = folder / "output.txt"
        with self._log.open("w") as log:
            options = {
                "stdin": subprocess.PIPE,
                "stdout": log,
                "stderr": log,
                "start_new_session": True,
            } | popen
            self.process = subprocess.Popen([sys.executable, *command, file, "--out", self.folder], **options)

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        try:
            if not failed:
                self.process.wait(200)
                _, left = psutil.wait_procs(self._known.values(), timeout=10)
                assert all(each.status() == psutil.STATUS_ZOMBIE for each in left), f"{left} were left behind"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.output = self._log.read_text()

    @property
    def session(self) -> Session:
        return rig.open_session(self.folder)

    def wait_until(self, happened: Callable[[Session], object]) -> None:
        deadline = time.perf_counter() + 120
        while self.process.poll() is None and time.perf_counter() < deadline:
            with suppress(rig.UserError):
                if happened(self.session):
                    self._known |= {each.pid: each for each in psutil.Process(self.process.pid).children()}
                    return
            time.sleep(0.1)
        raise AssertionError(f"It never happened.\n{self._log.read_text()[-2000:]}")

    def wait_for_networks(self, more: int) -> None:
        before = self.session.count(Network) if self.folder.exists() else 0
        self.wait_until(lambda session: session.count(Network) >= before + more)

    def wait_for_event(self, text: str, times: int = 1) -> None:
        self.wait_until(lambda session: sum(text in event.text for event in session.messages(Event)) >= times)

    def processes(self) -> dict[str, psutil.Process]:
        """Valid until one has been restarted."""
        supervisor = psutil.Process(self.process.pid)
        ours = [child for child in supervisor.children() if "spawn_main" in " ".join(child.cmdline())]
        ours.sort(key=lambda child: (child.create_time(), child.pid))
        return {"supervisor": supervisor, **dict(zip(PROCESSES, ours, strict=True))}

    def stop(self) -> None:
        self.process.communicate(b"stop\n", 200)


class Aftermath(NamedTuple):
    trial: Trial
    tracks_lost_s: float  # from the last that was stored to the kill
    video_lost_s: float
    left_behind: set[object]  # ports and shared memory


def kill(folder: Path, victim: str, after_s: float, fps: float) -> Aftermath:
    with Trial(folder, steered(f'kind = "virtual"\nfps = {fps}')) as trial:
        trial.wait_for_networks(1)
        processes = trial.processes()
        ports = {c.laddr for c in processes["supervisor"].net_connections() if c.status == "LISTEN"}
        memory = {
            Path(each.path.removesuffix(" (deleted)")) for each in processes["supervisor"].memory_maps()
        }
        time.sleep(after_s)
        killed_ns = time.perf_counter_ns()
        if victim == "all":
            os.killpg(trial.process.pid, signal.SIGKILL)
        else:
            processes[victim].kill()
        if victim in RESTARTED:
            trial.wait_for_event(f"The {victim} is back")
            trial.stop()

    session = trial.session
    frames, tracked_ns = session.columns(FrameArrived), session.columns(Tracks)["arrival_ns"][-1]
    killed_s, filmed_s = frames["time_s"][0] + (killed_ns - frames["arrival_ns"][0]) / 1e9, 0.0
    with suppress(av.EOFError, av.InvalidDataError), av.open(trial.folder / "video.mkv") as video:
        for picture in video.decode(video=0):
            filmed_s = picture.time
    left = {*(c.laddr for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr in ports)}
    left |= {file for file in memory if file.is_relative_to("/dev/shm") and file.exists()}
    return Aftermath(trial, max((killed_ns - tracked_ns) / 1e9, 0), max(killed_s - filmed_s, 0), left)


def main() -> None:
    rng, results = random.Random(0), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for number, victim in enumerate(islice(cycle(reversed(VICTIMS)), 50)):
            after = kill(Path(scratch, str(number)), victim, rng.uniform(0, 3), fps=60)
            said = [e.text for e in after.trial.session.messages(Event) if e.kind == "warning"]
            why = said[0] if victim in RESTARTED else after.trial.session.why_incomplete()
            results[victim].append((after.tracks_lost_s, after.video_lost_s, len(after.left_behind), why))
    rows = []
    for victim, outcomes in results.items():
        tracks_s, video_s, left, reasons = zip(*outcomes, strict=True)
        lost = f"at most {max(tracks_s):.2f} s of tracks and {max(video_s):.2f} s of video lost"
        told = f"{sum(map(bool, reasons))} say why ({reasons[0][:40]})"
        rows.append(
            (f"{victim}, {len(outcomes)} times", f"{lost}; {sum(left)} left behind; {told}", "≤ 1 s; 0; all")
        )
    show("Kills", rows)


if __name__ == "__main__":
    main()
