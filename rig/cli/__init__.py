"""The `shoalrig` command. Every process of a run imports this anew, so it loads next to nothing."""

import gc
import sys

from rig.errors import MISTAKES, RigFailure


def main() -> None:
    gc.set_threshold(100_000)  # by default, a third of reading a long session goes on looking for cycles
    from rig.cli.commands import app

    try:
        app()
    except (*MISTAKES, RigFailure, OSError) as error:  # the last such as a disk that fills
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, MISTAKES) else 1)
