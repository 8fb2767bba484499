"""Replays one video of many, on whichever worker is free."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from rig.errors import UserError
from rig.files import drafted, make_folder, require_new


def replay_one(footage: Path, options: Mapping[str, object], folder: Path) -> None:
    """Runs the command itself, since a pool's worker may not start processes as the supervisor does.

    The session gets its name only once it is whole, so that another worker can take over from one that died.
    """
    require_new(folder)
    make_folder(folder.parent)
    with drafted(folder) as draft:
        given = {**options, "out": draft}
        flags = [
            f"--{name}" if value is True else f"--{name}={value}"
            for name, value in given.items()
            if value is not None and value is not False
        ]
        command = [sys.executable, "-P", "-m", "rig", "replay", str(footage), "--headless", *flags]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            raise UserError(done.stderr.rpartition("Error: ")[2].strip())
