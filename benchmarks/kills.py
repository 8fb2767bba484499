"""Kills each process of a live trial, the supervisor, and all at once, 50 times in all. Takes 6 minutes."""

import os
import random
import signal
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
import psutil

from benchmarks.report import show
from benchmarks.trial import PROCESSES, Trial, lingering, steered
from rig.bus.messages import Event, FrameArrived, Tracks

RESTARTED = "estimator", "policy", "console"
VICTIMS = *PROCESSES, "supervisor", "all"


class Aftermath(NamedTuple):
    trial: Trial
    tracks_lost_s: float  # from the last that was stored to the kill
    video_lost_s: float
    left_behind: set[str]  # sockets and shared memory


def listening() -> set[str]:
    """The sockets themselves, as another program may be given a port as soon as it is free."""
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}


def held_by(supervisor: psutil.Process) -> set[str]:
    ports = (each for each in supervisor.net_connections() if each.status == "LISTEN")
    files = (each.path.removesuffix(" (deleted)") for each in supervisor.memory_maps())
    sockets = {Path(f"/proc/{supervisor.pid}/fd/{port.fd}").readlink().name for port in ports}
    assert sockets & listening(), "a leak would not be seen"
    return sockets | {file for file in files if file.startswith("/dev/shm/")}


def kill(folder: Path, victim: str, after_s: float, fps: float) -> Aftermath:
    with Trial(folder, steered(f'kind = "virtual"\nfps = {fps}')) as trial:
        trial.wait_for_networks(1)
        processes = trial.processes()
        held = held_by(processes["supervisor"])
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
    left = lingering(lambda: held & (listening() | set(map(str, Path("/dev/shm").iterdir()))))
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
