"""What the terminal shows during a run."""

import math
import time
from collections import deque
from collections.abc import Sequence
from statistics import median

from rich.console import Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from rig.bus.messages import Event, Message, Network, Stimulus

REDRAW_S = 0.25
LOG_S = 2.0  # between status lines when the output is a file


class Status:
    """A progress bar over a line of indices, frame rate and latency."""

    def __init__(self, live: Live, frames: int | None, hint: str) -> None:
        self._live, self._hint, self._shown_at = live, hint, 0.0
        self._recent: deque[Network] = deque(maxlen=60)
        label = TextColumn("{task.description}", markup=False)
        self._bar = Progress(label, BarColumn(), MofNCompleteColumn(), "frames", TimeRemainingColumn())
        self._task = self._bar.add_task("Starting (a first run compiles for half a minute)", total=frames)
        self._condition = "Tracking"
        live.update(self._bar, refresh=True)

    def watch(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if isinstance(message, Network):
                self._recent.append(message)
            elif isinstance(message, Stimulus):
                self._condition = message.condition
            elif isinstance(message, Event) and message.kind in ("note", "paused", "resumed", "warning"):
                self._live.console.out(
                    f"{message.time_s:6.1f} s {message.kind} {message.text}", highlight=False
                )
        terminal = self._live.console.is_terminal
        if len(self._recent) < 2 or time.perf_counter() - self._shown_at < (REDRAW_S if terminal else LOG_S):
            return
        self._shown_at, newest = time.perf_counter(), self._recent[-1]
        self._bar.update(self._task, description=self._condition, completed=newest.frame + 1)
        if terminal and self._live.is_started:  # it is stopped while the operator types
            self._live.update(
                Group(self._bar, Text(self._line(), no_wrap=True), Text(self._hint, "dim")), refresh=True
            )
        elif not terminal:
            self._live.console.out(
                f"{newest.time_s:6.1f} s {self._condition}  {self._line()}", highlight=False
            )

    def _line(self) -> str:
        oldest, newest = self._recent[0], self._recent[-1]
        indices = (
            ("S_att", newest.s_att, 1),
            ("S_stim", newest.s_stim, 1),
            ("H_influ", newest.h_influ, 2),
            ("H_stim", newest.h_stim, 2),
        )
        parts = [
            f"{name} {'-' if math.isnan(value) else f'{value:.{digits}f}':>5}"
            for name, value, digits in indices
        ]
        fps = (len(self._recent) - 1) / (newest.sent_ns - oldest.sent_ns) * 1e9
        latency = median(message.sent_ns - message.arrival_ns for message in self._recent) / 1e6
        return "  ".join([*parts, f"{fps:3.0f} fps", f"latency {latency:.1f} ms"])
