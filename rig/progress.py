"""A progress bar that leaves no trace, and stays out of log files."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def with_progress(items: Iterable[T], description: str, total: int | None) -> Iterable[T]:
    console = Console(stderr=True)
    quiet = not (console.is_terminal or console.is_jupyter)
    return track(items, description, total, console=console, transient=True, disable=quiet)


def work_through(steps: Iterable[object], description: str, total: int) -> None:
    for _ in with_progress(steps, description, total):
        pass
