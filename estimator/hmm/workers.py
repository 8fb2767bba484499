"""Refits shared between threads. The kernels release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # by default, one for each core
    progress: bool = True  # a bar on standard error, if that is a terminal or a notebook

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise ValueError(f"workers must be at least 1, not {self.count}")

    def map(self, description: str, task: Callable[[int], T], total: int) -> list[T]:
        """`task` of each number below `total`, in order. It must draw its random numbers from that number."""
        console = Console(stderr=True)
        with ThreadPoolExecutor(self.count or os.cpu_count()) as pool:
            results = pool.map(task, range(total))
            if self.progress and (console.is_terminal or console.is_jupyter):
                return list(track(results, description, total, console=console, transient=True))
            return list(results)
