"""Tables of tracks: long (a row for each frame and fish), wide (a row for each frame), or headerless."""

import numpy as np
import polars as pl

from rig.errors import UserError
from rig.importing.columns import EXAMPLE, Columns, Pair, find_pairs, find_role
from rig.importing.table import Table, plain, words
from rig.importing.tracked import Tracked, spread
from rig.limits import MOST_FISH, require_room

CONFIDENCES = ("confidence", "probability", "likelihood", "prob_id")


def read_named(table: Table, columns: Columns) -> Tracked:
    frame, time, fish = (find_role(table, columns, role) for role in ("frame", "time", "fish"))
    pairs = find_pairs(table, columns, long=fish is not None)
    if frame is None and time is None:
        if fish is not None:
            raise UserError(
                f"{table.file} has no evident column of frames or times. Name it, as in {EXAMPLE}."
            )
        # Rows are frames here, so an empty one within the table is a frame in which nobody was seen.
        table = table.head(int(np.searchsorted(table.lines, table.filled().lines[-1])) + 1)
    else:
        table = table.filled()

    per_row = list(dict.fromkeys(pair.name for pair in pairs))
    require_room(table.file, 1, len(per_row))
    if "x" not in columns:
        per_row.sort(key=_natural)
    values = _positions(table, pairs, per_row)
    confidences = [table.find(*(f"{alias} {' '.join(name)}" for alias in CONFIDENCES)) for name in per_row]
    if any(k is not None for k in confidences):
        unknown = np.full(len(table), np.nan)
        values["confidence"] = np.column_stack(
            [unknown if k is None else table.numbers(k) for k in confidences]
        )
    if len(per_row) == 1 and (heading := table.find("heading_deg")) is not None:
        values["headings"] = np.radians(table.numbers(heading))[:, None]
    idtracker = any(plain(table.names[k]).startswith("probid") for k in confidences if k is not None)
    if idtracker:
        values["estimated"] = values["confidence"] < 0

    frames = None if frame is None else table.numbers(frame, required=True)
    times = None if time is None else table.numbers(time, required=frame is None)
    if times is not None and time is not None and "ms" in words(table.names[time]):
        times = times / 1000
    tracked = Tracked(
        format="idTracker" if idtracker else "wide table" if fish is None else "long table",
        names=[" ".join(name) or "1" for name in per_row],
        estimated_when="a negative ProbId" if idtracker else "",
    )
    return _arrange(table, tracked, values, frames, times, fish)


def read_unnamed(table: Table) -> Tracked:
    """MOTChallenge's boxes, or x1 y1 x2 y2 and so on. Anything that may be neither is refused."""
    width = len(table.names) - (table.text(len(table.names) - 1) == "").all()
    require_room(table.file, 1, width // 2)
    filled = table.filled()
    cells = np.column_stack([filled.numbers(column) for column in range(width)])
    if _is_mot(cells):
        values = {"px": (cells[:, 2:4] + cells[:, 4:6] / 2)[:, None]}
        scores = cells[:, 6:7]
        values |= {"confidence": np.where(scores == -1, np.nan, scores), "estimated": scores == 0}
        tracked = Tracked(format="MOTChallenge", names=[], estimated_when="a confidence of 0")
        tracked.notes.append("Positions are the centres of the boxes.")
        return _arrange(filled, tracked, values, cells[:, 0], None, 1)

    steps, reach = np.diff(cells, axis=0), np.fmax.reduce(np.abs(cells))
    counts = (steps >= 0).all(axis=0) & (steps > 0).any(axis=0)  # a frame, a time or an identity
    small = (reach <= 2 * np.pi) & (np.fmax.reduce(reach) > 100)  # an angle or a probability
    if width % 2 or counts.any() or small.any() or (cells[0] == np.arange(width)).all():
        raise UserError(
            f"{table.file} has no header, and its {width} columns don't look like x1 y1 x2 y2 and so on. "
            "Name them by number, as in --columns frame=1,fish=2,x=3,y=4, or x=1,y=2,x=4,y=5 for two fish."
        )
    tracked = read_named(table, {"x": table.names[0:width:2], "y": table.names[1:width:2]})
    tracked.names = [str(number + 1) for number in range(width // 2)]
    tracked.notes.append("There is no header, so the columns are taken as x1 y1 x2 y2 and so on.")
    return tracked


def _is_mot(cells: np.ndarray) -> bool:
    """Frame, identity, left, top, width, height, confidence, and two or three more."""
    if cells.shape[1] not in (9, 10) or not np.isfinite(cells).all():
        return False
    counted = (cells[:, :2] % 1 == 0).all() and (np.diff(cells[:, :2], axis=0) >= 0).all(axis=0).any()
    # After the confidence comes -1 three times, or a class and a visibility.
    ending = (cells[:, 7:] == -1).all() or (cells.shape[1] == 9 and (np.abs(cells[:, 8]) <= 1).all())
    return bool(counted and ending and (cells[:, 4:6] >= 0).all())


def _positions(table: Table, pairs: list[Pair], per_row: list[tuple[str, ...]]) -> dict[str, np.ndarray]:
    """(rows, positions in a row, 2), in each unit that all of them come in."""
    values = {}
    for unit, field, scale in (("px", "px", 1.0), ("mm", "cm", 0.1), ("cm", "cm", 1.0)):
        chosen = {pair.name: pair for pair in pairs if pair.unit == unit}
        if len(chosen) == len(per_row):
            xy = [[table.numbers(chosen[name].x), table.numbers(chosen[name].y)] for name in per_row]
            values[field] = np.transpose(xy, (2, 0, 1)) * scale
    if not values:
        raise UserError(f"{table.file} gives its fish in different units.")
    return values


def _arrange(
    table: Table,
    tracked: Tracked,
    values: dict[str, np.ndarray],
    frames: np.ndarray | None,
    times: np.ndarray | None,
    fish: int | None,
) -> Tracked:
    """Put the table's rows in order of time, and in a long table, of fish."""
    keys = next(key for key in (frames, times, np.arange(len(table))) if key is not None)
    _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
    who = np.zeros(len(table), int)
    if fish is not None:
        tracked.names, who = _identities(table, fish)
    require_room(table.file, len(firsts), len(tracked.names))
    slots = rows * len(tracked.names) + who
    order = np.argsort(slots, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(slots[order]) == 0)):
        one, other = table.lines[order[repeats[0] : repeats[0] + 2]]
        hint = f" If a column tells them apart, name it, as in {EXAMPLE}."
        raise UserError(f"{table.file}: lines {one} and {other} are both for one fish at one moment.{hint}")
    for name, array in values.items():
        shape = (len(firsts), len(tracked.names), *array.shape[2:])
        setattr(
            tracked,
            name,
            spread(array, rows, shape) if fish is None else spread(array[:, 0], (rows, who), shape),
        )
    tracked.frames, tracked.times = (None if key is None else key[firsts] for key in (frames, times))
    return tracked


def _identities(table: Table, column: int) -> tuple[list[str], np.ndarray]:
    """The fish's names in natural order, and each row's place among them."""
    if (spellings := table.text(column).n_unique()) > 10 * MOST_FISH:  # comparing them would take long
        require_room(table.file, 1, spellings)
    text = table.labels(column)
    if (text == "").any():
        raise table.error((text == "").arg_true()[0], column, "must name the fish")
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() < len(text) / 2:
        _, firsts, who = np.unique(
            table.parse(text, column, required=True), return_index=True, return_inverse=True
        )
        return text.gather(firsts).to_list(), who
    names = sorted(text.unique(maintain_order=True), key=lambda name: _natural(words(name)))
    return names, text.replace_strict(names, range(len(names))).to_numpy()


def _natural(name: tuple[str, ...]) -> list[str]:
    """Puts fish 2 before fish 10."""
    return [word.zfill(20) if word.isdigit() else word for word in name]
