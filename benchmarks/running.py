"""Runs the `shoalrig` command as a user would."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def shoalrig(*arguments: object) -> str:
    command = [sys.executable, "-m", "rig", *map(str, arguments)]
    return subprocess.run(
        command, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL
    ).stdout


def record(*arguments: object, out: Path) -> dict[str, Any]:
    """The `info` of the session that the command makes, and the command's own time as `wall_s`."""
    start = time.perf_counter()
    shoalrig(*arguments, "--out", out)
    return {"wall_s": time.perf_counter() - start} | json.loads(shoalrig("info", out, "--json"))
