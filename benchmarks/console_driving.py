"""Runs a command with its console, and opens that in Chromium. The tests do it this way too."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        )


@contextmanager
def with_console(*arguments: object) -> Iterator[tuple[subprocess.Popen, str]]:
    """The running command, and the address that it printed. It is killed if it still runs at the end."""
    command = [sys.executable, "-m", "rig", *map(str, arguments), "--headless"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line for line in process.stdout if line.startswith("Console: ")).split()[1]
        finally:
            process.kill()
