"""Runs the `shoalrig` command as a user would, and measures what that costs."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

SHOALRIG = (sys.executable, "-m", "rig")
SAMPLE_S = 0.02, 0.2  # at first, and in a long command, which the sampling shouldn't slow


class Cost(NamedTuple):
    """Of a command and all of its processes together. CPU time and memory are sampled."""

    seconds: float
    cpu_s: float
    peak_gb: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_s:.1f} s of CPU), {self.peak_gb:.2f} GB"


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Its result, and the seconds that it took."""
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def shoalrig(*arguments: object) -> str:
    command = [*SHOALRIG, *map(str, arguments)]
    return subprocess.run(
        command, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout


def record(*arguments: object, out: Path) -> dict[str, Any]:
    """The `info` of the session that the command makes, and the command's own time as `wall_s`."""
    _, wall_s = timed(shoalrig, *arguments, "--out", out)
    return {"wall_s": wall_s} | json.loads(shoalrig("info", out, "--json"))


def measure(*arguments: object, env: Mapping[str, str] | None = None) -> Cost:
    """One `shoalrig` command. `review` is timed until its page would be whole."""
    if arguments[0] == "review":
        return measure_program([*SHOALRIG, *arguments, "--headless"], env, _look_at_review)
    return measure_program([*SHOALRIG, *arguments], env)


def measure_program(
    command: Iterable[object],
    env: Mapping[str, str] | None = None,
    attend: Callable[[subprocess.Popen], bool] = lambda process: False,
) -> Cost:
    """Until the program ends, or until `attend` returns True. A failure raises, with the program's words."""
    words, peak, cpu_s, ended = list(map(str, command)), 0, {}, threading.Event()

    def sample(root: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(min(SAMPLE_S[0] + (time.perf_counter() - start) / 50, SAMPLE_S[1])):
            with suppress(psutil.Error):  # one has just ended
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu_s.update({each.pid: sum(each.cpu_times()[:2]) for each in family})

    with TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True, env=env
        ) as process:
            sampler = threading.Thread(target=sample, args=(psutil.Process(process.pid),))
            sampler.start()
            try:
                answered = attend(process)
                output = "" if answered else process.communicate()[0]
                seconds = time.perf_counter() - start
            finally:
                ended.set()
                sampler.join()
                process.kill()
        if process.returncode and not answered:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(words)} failed:\n{output}{errors.read()}")
    return Cost(seconds, sum(cpu_s.values()), peak / 1e9)


def reading_commands(session: Path, scratch: Path) -> dict[str, tuple[object, ...]]:
    """The commands that read a session, by name. They write under `scratch`."""
    return {name: (name, session) for name in ("info", "verify", "review")} | {
        name: (name, session, "--out", scratch / name) for name in ("export", "analyze")
    }


def reading_rows(session: Path) -> list[tuple[str, str, str]]:
    """What `info`, `verify`, `review`, `export` and `analyze` cost on one session, as rows for `show`."""
    with TemporaryDirectory() as scratch:
        return [
            (name, str(measure(*arguments)), "0.5 s" if name == "info" else "")
            for name, arguments in reading_commands(session, Path(scratch)).items()
        ]


def _look_at_review(process: subprocess.Popen) -> bool:
    """Asks for what the page does as it opens: the first picture, and the charts around it."""
    if not (line := next((line for line in process.stdout if line.startswith("Console: ")), None)):
        return False
    address = urlsplit(line.split()[1])
    connection = HTTPConnection(address.netloc)
    for call in ("describe", "ledger", "frame", "stretch"):
        connection.request("POST", address.path + call, "0")
        answer = connection.getresponse()
        if (body := answer.read()) and answer.status != 200:
            raise RuntimeError(f"review refused {call}: {body.decode()}")
    return True
