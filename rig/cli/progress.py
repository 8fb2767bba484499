"""A progress bar that leaves no trace, and stays out of log files."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import track


def work_through(steps: Iterable[object], description: str, total: int) -> None:
    console = Console(stderr=True)
    for _ in track(
        steps, description, total, console=console, transient=True, disable=not console.is_terminal
    ):
        pass
