"""`python -m benchmarks [NAME...]` runs those benchmarks, or all. A failure does not stop the rest."""

import ast
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.report import show

FOLDER = Path(__file__).resolve().parent


def find_benchmarks() -> list[str]:
    """The modules that have a `main`. They are read, not imported, since a peer may not be installed."""
    return [
        file.stem
        for file in sorted(FOLDER.glob("[!_]*.py"))
        if any(getattr(node, "name", None) == "main" for node in ast.parse(file.read_bytes()).body)
    ]


def main() -> None:
    known = find_benchmarks()
    if unknown := [name for name in sys.argv[1:] if name not in known]:
        sys.exit(f"There is no benchmark called {unknown[0]}. There are: {', '.join(known)}.")
    rows, failed = [], False
    for name in sys.argv[1:] or known:
        print(f"Running {name}", flush=True)
        start = time.perf_counter()
        status = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=FOLDER.parent).returncode
        outcome = f"FAILED with status {status}" if status else "ran"
        rows.append((name, f"{outcome} in {time.perf_counter() - start:.0f} s", ""))
        failed |= bool(status)
    show("Benchmarks", rows)
    sys.exit(failed)


if __name__ == "__main__":
    main()
