"""Arguments and options that several commands share, and their checks."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from rig import limits


def between(low: float, high: float) -> Callable[[float | None], float | None]:
    """A range check that, unlike Typer's own, also refuses NaN."""

    def check(value: float | None) -> float | None:
        if value is not None and not low <= value <= high:
            raise typer.BadParameter(f"it must be from {low:g} to {high:g}, not {value:g}.")
        return value

    return check


def parse_arena(text: str) -> tuple[float, float, float, float]:
    try:
        left, top, right, bottom = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter(
            f"it takes four numbers, X0,Y0,X1,Y1, not {text!r}.", param_hint="--arena"
        ) from None
    if not (-math.inf < left < right < math.inf and -math.inf < top < bottom < math.inf):
        raise typer.BadParameter(
            "X0,Y0 is the top-left corner and X1,Y1 the bottom-right.", param_hint="--arena"
        )
    return left, top, right, bottom


ExperimentFile = Annotated[
    Path, typer.Argument(metavar="EXPERIMENT.toml", help="As `shoalrig init` writes it.")
]
SessionFolder = Annotated[Path, typer.Argument(metavar="SESSION", help="A session's folder.")]
NewSessions = Annotated[
    Path,
    typer.Option(
        "--out", metavar="SESSION", help="A new folder for the session. For several trials, where theirs go."
    ),
]
DatedSession = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="SESSION", help="A new folder for the session. By default, one in sessions/."
    ),
]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window, and no browser.")]
Fps = Annotated[
    float | None,
    typer.Option(
        metavar="F", callback=between(*limits.FPS_RANGE), help="Frames a second. Overrides any timestamps."
    ),
]
PxPerCm = Annotated[
    float | None,
    typer.Option(
        metavar="K", callback=between(0.01, 1e4), help="The scale. Without it, results are in pixels."
    ),
]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes on this computer. By default, one a core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")
]
