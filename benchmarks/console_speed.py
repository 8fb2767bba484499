"""What the console costs a trial, and how quickly a review seeks. Takes under 3 minutes, and needs Chromium.

The trials' page is played by a script that asks as the page does, which leaves the browser's own CPU use out.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import numpy as np

import rig
from benchmarks.console_driving import chromium, with_console
from benchmarks.console_hour import repeat_for_an_hour
from benchmarks.report import show
from rig.session.summary import summarise

TRIAL_S = 25
PAGE_PERIOD_S = 0.08  # as in live.js
SEEKS = 60
TIME_A_SEEK = """(frame) => new Promise((done) => {
  const [began, box] = [performance.now(), document.getElementById("frame")];
  const before = document.getElementById("clock").textContent;
  box.value = frame;
  box.dispatchEvent(new Event("change"));
  const look = () => document.getElementById("clock").textContent === before
    ? setTimeout(look, 1) : requestAnimationFrame(() => done(performance.now() - began));
  look();
})"""

Page = Callable[[subprocess.Popen, SplitResult], None]


def _closed(trial: subprocess.Popen, address: SplitResult) -> None:
    pass


def _open(trial: subprocess.Popen, address: SplitResult) -> None:
    connection, pictures = HTTPConnection(address.netloc), 0
    with suppress(OSError):
        while trial.poll() is None:
            due = time.perf_counter() + PAGE_PERIOD_S
            connection.request("POST", f"{address.path}snapshot")
            pictures += bool(json.load(connection.getresponse())["picture"])
            time.sleep(max(due - time.perf_counter(), 0))
    print(f"The open page got {pictures / TRIAL_S:.1f} pictures a second.", file=sys.stderr)


def _stalled(trial: subprocess.Popen, address: SplitResult) -> None:
    """Goes on asking, and never reads an answer."""
    request = f"POST {address.path}snapshot HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode()
    with socket.create_connection((address.hostname, address.port)) as connection, suppress(OSError):
        while trial.poll() is None:
            connection.sendall(request)
            time.sleep(PAGE_PERIOD_S)


def _trial_row(name: str, page: Page, folder: Path) -> tuple[str, str, str]:
    with with_console("demo", "--seconds", TRIAL_S, "--out", folder) as (trial, url):
        page(trial, urlsplit(url))
        trial.wait()
    info = summarise(rig.open_session(folder))
    wait = info.latency_ms.frame_to_network
    measured = f"{info.dropped_frames} of {info.frames}; {wait.p50:.1f} and {wait.p99:.1f} ms"
    return f"Page {name}: dropped; frame to network, p50 and p99", measured, "≤ 0.1%; ≤ 6 and ≤ 16.7 ms"


def seek_rows(short: Path, folder: Path) -> list[tuple[str, str, str]]:
    hour = repeat_for_an_hour(rig.open_session(short), folder)
    began = time.perf_counter()
    with with_console("review", folder) as (_, url), chromium() as browser:
        opening_s, page = time.perf_counter() - began, browser.new_page()
        page.goto(url)
        with page.expect_response("**/stretch", timeout=120_000):
            page.reload()
        waits = []
        for frame in np.random.default_rng(0).integers(len(hour.times), size=SEEKS).tolist():
            with page.expect_response("**/stretch"):  # the charts follow, and aren't timed
                waits.append(page.evaluate(TIME_A_SEEK, frame))
    return [
        (f"Review of one hour ({len(hour.times)} frames): opening", f"{opening_s:.1f} s", ""),
        (
            f"{SEEKS} random seeks in Chromium, to the picture with its network: median and worst",
            f"{np.median(waits):.0f} and {max(waits):.0f} ms",
            "≤ 200 ms",
        ),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pages = {"closed": _closed, "open": _open, "stalled": _stalled}
        rows = [_trial_row(name, page, Path(scratch, name)) for name, page in pages.items()]
        rows += seek_rows(Path(scratch, "closed"), Path(scratch, "hour"))
    show("The console", rows)


if __name__ == "__main__":
    main()
