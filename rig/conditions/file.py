"""The conditions file: a row for each stretch of a trial, with its label, rotation and centre."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from calibration import Calibration
from rig.errors import UserError
from rig.export.files import as_text, unguarded
from rig.importing.table import Table, read_table, words
from rig.limits import FARTHEST, MOST_CONDITIONS
from stimulus.protocol import REST
from stimulus.schedule import Schedule, Step

CONDITIONS = "conditions.csv"
LATEST_S = 1e10  # a clock that counts from 1970 is still within it
SHORTEST_S = 1e-5  # saving rounds to a tenth of this
LABEL = ("label", "condition", "name")
SECONDS = ("_s", "_sec", "_seconds", "")
SPEED_UNITS = ("_deg_s", "_deg_per_s", "_s", "")  # the third is what is left of °/s
CLOCKWISE = ["clockwise", "cw"]
ANTICLOCKWISE = ["anticlockwise", "counterclockwise", "acw", "ccw"]
STILL = ["", "none", "no", "off", "blank", "still", "static", "-"]
EXPECTED = "a header with the columns label, start_s, end_s, rotation_deg_s, centre_x_px and centre_y_px"


def read_conditions(file: Path, calibration: Calibration) -> list[Step]:
    """The rows in order of time, with centres in the tank.

    A row that doesn't rotate is a control: it takes the direction, and if need be the centre, of the nearest
    row that does. A row with a direction but no speed is `visible`, at a speed of 0.
    """
    table = read_table(file, _is_header, EXPECTED).filled()
    if len(table) > MOST_CONDITIONS:
        raise UserError(f"{file} has {len(table):,} rows, and the limit is {MOST_CONDITIONS:,}.")
    table.worded.add(label := _column(table, *LABEL))
    start, end = (
        _column(table, *(edge + time + unit for time in ("", "_time") for unit in SECONDS))
        for edge in ("start", "end")
    )
    starts, ends = table.numbers(start, required=True), table.numbers(end, required=True)
    labels = unguarded(table.text(label)).to_list()
    signs, speeds = _rotations(table)
    centres = _centres(table, calibration, needed=signs != 0)
    if "" in labels:
        raise table.error(labels.index(""), label, "needs a label")
    if labels[-1].lower() in ("total", "totals", "sum"):
        raise table.error(len(labels) - 1, label, "looks like a row of totals. Remove it, or rename it")
    for column, times_s in ((start, starts), (end, ends)):
        if (wild := np.abs(times_s) > LATEST_S).any():
            raise table.error(wild.argmax(), column, "is too large for a time in seconds")
    if (brief := ends - starts < SHORTEST_S).any():
        raise table.error(brief.argmax(), end, "must be later than the start")
    order = np.argsort(starts)
    for earlier, later in pairwise(order):
        if starts[later] < ends[earlier]:
            raise table.error(later, start, f"is before the end of the row in line {table.lines[earlier]}")

    steps, rotating = [], order[signs[order] != 0][::-1]  # reversed, so that the later of two as near wins
    for k in order:
        apart = np.maximum(starts[rotating] - ends[k], starts[k] - ends[rotating])
        like = rotating[apart.argmin()] if len(rotating) else k
        x, y = next(c for c in (centres[k], centres[like], calibration.arena.centre) if np.isfinite(c).all())
        times = float(starts[k]), float(ends[k])
        steps.append(
            Step(
                labels[k],
                *times,
                (float(x), float(y)),
                bool(signs[like] >= 0),
                float(speeds[k]),
                bool(signs[k]),
            )
        )
    return steps


def conditions_text(steps: Sequence[Step], calibration: Calibration) -> str:
    """The file that `read_conditions` turns back into these steps."""

    def rotation(step: Step) -> str:
        if step.visible and not step.speed_deg_s:
            return (CLOCKWISE if step.clockwise else ANTICLOCKWISE)[0]
        return f"{step.signed_speed + 0.0:.10g}"

    centres = calibration.tank_to_camera(np.array([step.centre for step in steps])).round(3)
    table = pl.DataFrame(
        {
            "label": [step.label for step in steps],
            "start_s": [round(step.start_s, 6) for step in steps],
            "end_s": [round(step.end_s, 6) for step in steps],
            "rotation_deg_s": [rotation(step) for step in steps],
            "centre_x_px": centres[:, 0],
            "centre_y_px": centres[:, 1],
        }
    )
    return as_text(table, "label").write_csv()


def schedule_of(steps: Sequence[Step]) -> Schedule | None:
    """The steps, with a blank rest in every gap. None if nothing ever rotates."""
    if not any(step.visible for step in steps):
        return None
    filled, now = [], 0.0
    for step in steps:
        if step.start_s > now:
            filled.append(_gap(step, now, step.start_s))
        filled.append(step)
        now = step.end_s
    return Schedule([*filled, _gap(steps[-1], now, now + 1)])  # a schedule's last step lasts for ever


def require_overlap(steps: Sequence[Step], file: Path, first_s: float, last_s: float) -> None:
    """Times in frames or milliseconds, or on another clock, mostly show as rows that miss the recording."""
    for step in steps:
        if step.start_s >= last_s or step.end_s <= first_s:
            raise UserError(
                f"{file}: {step.label!r} lasts from {step.start_s:g} to {step.end_s:g} s, but the recording "
                f"from {first_s:g} to {last_s:g} s. Give the times in seconds, or remove the row."
            )


def _gap(like: Step, start_s: float, end_s: float) -> Step:
    return Step(REST, start_s, end_s, like.centre, like.clockwise, 0.0, False)


def _is_header(names: list[str]) -> bool:
    return {"start", "end"} <= {words(name)[0] for name in names if words(name)}


def _column(table: Table, *aliases: str) -> int:
    column = table.find(*aliases)
    if column is None:
        raise UserError(f"{table.file} has no column {aliases[0]}. It needs {EXPECTED}.")
    return column


def _rotations(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """For each row 1 (clockwise), -1 or 0, and the speed."""
    names = ("rotation", "rotation_speed", "speed")
    first = _column(table, *(name + unit for name in names for unit in SPEED_UNITS), "direction")
    # The direction and the speed may each have a column.
    others = table.find("direction"), table.find(*("speed" + unit for unit in SPEED_UNITS))
    named, signed = np.full((2, len(table)), np.nan)
    for column in sorted({first, *(other for other in others if other is not None)}):
        text = table.text(column)
        lower = text.str.to_lowercase().str.replace(r"^(anti|counter)[- ]", "$1")
        for sign, spellings in ((1, CLOCKWISE), (-1, ANTICLOCKWISE)):
            named[lower.is_in(spellings).to_numpy()] = sign
        worded = lower.is_in([*CLOCKWISE, *ANTICLOCKWISE, *STILL])
        numbers = table.parse(text.set(worded, ""), column)
        for wrong, complaint in (
            (~(np.abs(numbers) <= 3600) & ~worded.to_numpy(), "must be degrees a second, cw, ccw or 0"),
            (np.isfinite(numbers + signed), "is a second speed in this row"),
        ):
            if wrong.any():
                raise table.error(wrong.argmax(), column, complaint)
        signed = np.where(np.isnan(numbers), signed, numbers)
    if (clash := (named > 0) & (signed < 0)).any():
        raise table.error(
            clash.argmax(), first, "is clockwise and has a negative speed, which is anticlockwise"
        )
    signs = np.where(np.isnan(named) | (signed == 0), np.sign(np.nan_to_num(signed)), named)
    return signs, np.abs(np.nan_to_num(signed))


def _centres(table: Table, calibration: Calibration, needed: np.ndarray) -> np.ndarray:
    """(rows, 2) in the tank, NaN where a row gives none."""
    for unit in ("px", "cm", ""):
        x, y, both = (
            table.find(f"centre_{axis}_{unit}", f"center_{axis}_{unit}", f"c{axis}_{unit}")
            for axis in ("x", "y", "")
        )
        if x is not None and y is not None:
            given = np.column_stack([table.numbers(x), table.numbers(y)])
        elif both is not None:
            x = y = both
            pairs = [
                re.split(r"\s*;\s*|,?\s+|,", cell.strip("()[] ")) if cell else ["", ""]
                for cell in table.text(both)
            ]
            if odd := [row for row, pair in enumerate(pairs) if len(pair) != 2]:
                raise table.error(odd[0], both, "must be two numbers, such as 640 360")
            given = np.column_stack([table.parse(pl.Series(axis), both) for axis in zip(*pairs, strict=True)])
        else:
            continue
        if (lacking := np.isnan(given) & (needed | np.isfinite(given).any(axis=1))[:, None]).any():
            row, axis = np.argwhere(lacking)[0]
            raise table.error(row, (x, y)[axis], "must give the centre of rotation")
        if (wild := np.abs(given) > FARTHEST).any():
            row, axis = np.argwhere(wild)[0]
            raise table.error(row, (x, y)[axis], "is too far away for a centre")
        return _in_tank(table, x, given, unit, calibration)
    if needed.any():
        raise UserError(f"{table.file} needs the centre of rotation, as centre_x_px and centre_y_px.")
    return np.full((len(table), 2), np.nan)


def _in_tank(table: Table, column: int, given: np.ndarray, unit: str, calibration: Calibration) -> np.ndarray:
    if unit == "cm":
        if calibration.unit != "cm":
            raise UserError(f"{table.file} has its centres in cm, so the scale is needed: give --px-per-cm.")
        return given
    centres = calibration.camera_to_tank(given)
    as_px, as_cm = (np.hypot(*(points - calibration.arena.centre).T) for points in (centres, given))
    if not unit and (doubtful := as_cm < as_px - 1e-6).any():
        raise table.error(
            doubtful.argmax(), column, "may be in pixels or in cm. End the column's name with _px or _cm"
        )
    return centres
