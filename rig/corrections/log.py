"""`corrections.jsonl`: a line for each thing that a reviewer did. It only ever grows; an undo is a line too.

People read this file, so it numbers fish from 1. Each line means the fish as the lines above it left them.
"""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from rig.errors import UserError
from rig.json_lines import append_line, read_lines
from rig.limits import LONGEST_SIDE_PX

LOG = "corrections.jsonl"
Fish = Annotated[int, Meta(ge=1)]
FrameNumber = Annotated[int, Meta(ge=0, le=2**40)]
Pixel = Annotated[float, Meta(ge=-10 * LONGEST_SIDE_PX, le=10 * LONGEST_SIDE_PX)]
Uncorrected = Literal["live", "repaired"]


class Action(msgspec.Struct, frozen=True, tag=str.lower, tag_field="kind", forbid_unknown_fields=True):
    pass


class Pair(Action, frozen=True):
    fish: Fish
    other: Fish
    frame: FrameNumber

    def __post_init__(self) -> None:
        if self.fish == self.other:
            raise ValueError("that takes two different fish")


class Swap(Pair, frozen=True):
    """The two exchange identities from `frame` to the end."""


class Confirm(Pair, frozen=True):
    """The two leave their encounter at `frame` with the right identities."""


class Move(Action, frozen=True):
    fish: Fish
    frame: FrameNumber
    x_px: Pixel
    y_px: Pixel


class Exclude(Action, frozen=True):
    fish: Fish | None  # None for all of them
    frame: FrameNumber
    last_frame: FrameNumber

    def __post_init__(self) -> None:
        if self.last_frame < self.frame:
            raise ValueError("a span can't end before it begins")


class Undo(Action, frozen=True):
    """Takes back the last correction that is still in force."""


Correction = Swap | Confirm | Move | Exclude


class Entry(msgspec.Struct):
    at: datetime
    tracks: Uncorrected  # those that the reviewer saw
    action: Correction | Undo


class Log(NamedTuple):
    corrections: tuple[Correction, ...] = ()  # those in force, in the order in which they were made
    tracks: Uncorrected = "live"


def read_log(folder: Path, fish: int) -> Log:
    standing: list[tuple[Correction, Uncorrected]] = []
    for entry in read_lines(folder / LOG, Entry, lambda entry: require_fish(entry.action, fish)):
        if isinstance(entry.action, Undo):
            del standing[-1:]
        else:
            standing.append((entry.action, entry.tracks))
    return Log(tuple(correction for correction, _ in standing), standing[0][1]) if standing else Log()


def require_fish(action: Correction | Undo, fish: int) -> None:
    named = max(getattr(action, name, None) or 0 for name in ("fish", "other"))
    if named > fish:
        raise UserError(f"There is no fish {named} among {fish}.")


def append(folder: Path, action: Correction | Undo, tracks: Uncorrected) -> None:
    """It is on the disk when this returns."""
    try:
        append_line(folder / LOG, Entry(datetime.now().astimezone().replace(microsecond=0), tracks, action))
    except OSError as error:
        raise UserError(
            f"Nothing was changed, as {folder / LOG} can't be written: {error.strerror}. Review a copy."
        ) from None
