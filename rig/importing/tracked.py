"""What every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from rig.errors import UserError
from rig.limits import require_room

PER_FISH = ("px", "cm", "headings", "confidence", "estimated")


@dataclass(kw_only=True)
class Tracked:
    """Tracks as a file has them, a row for each of its frames, in order. None is what it doesn't state."""

    format: str
    names: list[str]  # what the file calls each fish
    px: np.ndarray | None = None  # (rows, fish, 2); at least one of these two
    cm: np.ndarray | None = None
    headings: np.ndarray | None = None  # (rows, fish) radians
    confidence: np.ndarray | None = None
    estimated: np.ndarray | None = None  # (rows, fish) where the tracker says that it didn't see the fish
    estimated_when: str = ""  # how it says so
    frames: np.ndarray | None = None  # (rows,) the video's numbers for them
    times: np.ndarray | None = None
    fps: float | None = None
    size: tuple[int, int] | None = None  # of the picture
    notes: list[str] = field(default_factory=list)  # choices made in reading, which the user should know of
    warnings: list[str] = field(default_factory=list)

    @property
    def positions(self) -> np.ndarray:
        positions = self.cm if self.px is None else self.px
        assert positions is not None
        return positions


def positive(value: Any) -> float | None:
    """A file's own note of a rate or a size, if it is usable. Trackers write -1 or nothing for unknown."""
    numbers = np.ravel(value) if isinstance(value, int | float | np.number | np.ndarray) else np.empty(0)
    usable = len(numbers) == 1 and numbers.dtype.kind in "iuf" and 0 < numbers[0] < np.inf
    return float(numbers[0]) if usable else None


def spread(values: np.ndarray, at: Any, shape: tuple[int, ...]) -> np.ndarray:
    """`values` at the index `at` of an array that is otherwise NaN, or False."""
    filled = np.full(shape, False if values.dtype == bool else np.nan)
    filled[at] = values
    return filled


def side_by_side(files: Sequence[Path], parts: Sequence[Tracked]) -> Tracked:
    """One school from a file for each fish. Each may cover other frames."""
    first = parts[0]
    if len(parts) == 1:
        return first

    def content(part: Tracked) -> list[object]:
        return [
            part.format,
            part.fps,
            *(getattr(part, name) is None for name in (*PER_FISH, "frames", "times")),
        ]

    for file, part in zip(files, parts, strict=True):
        if len(part.names) > 1:
            raise UserError(
                f"{file} is named as one fish of a trial, but holds several. Import it by itself."
            )
        if content(part) != content(first):
            raise UserError(
                f"{files[0]} and {file} are named as fish of one trial, but differ in their format."
            )
    key = "times" if first.frames is None else "frames"
    if getattr(first, key) is None and len({len(part.positions) for part in parts}) > 1:
        raise UserError(
            f"The files like {files[0]} differ in length, and have no frame or time to align them."
        )
    own = [
        np.arange(len(part.positions)) if getattr(part, key) is None else getattr(part, key) for part in parts
    ]
    keys = np.unique(np.concatenate(own))
    require_room(files[0], len(keys), len(parts))
    rows = [np.searchsorted(keys, mine) for mine in own]
    joined: dict[str, Any] = {}
    for name in (*PER_FISH, "frames", "times"):
        if getattr(first, name) is not None:
            arrays = [getattr(part, name) for part in parts]
            columns = [spread(a, at, (len(keys), *a.shape[1:])) for a, at in zip(arrays, rows, strict=True)]
            joined[name] = np.concatenate(columns, axis=1) if name in PER_FISH else np.fmax.reduce(columns)
    return replace(first, names=[file.stem for file in files], **joined)
