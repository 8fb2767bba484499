"""Which columns of a table hold what: as `--columns` says, or as their names make evident."""

from collections import defaultdict
from fnmatch import fnmatchcase
from typing import NamedTuple

from rig.errors import UserError
from rig.importing.table import Table, words

Columns = dict[str, list[str]]  # from a role to the names that the user gave it
ROLES = ("frame", "time", "fish", "x", "y", "point")
UNITS = ("px", "pixel", "pixels", "cm", "mm")
ALIASES = {
    "frame": (
        "frame",
        "frames",
        "frame_idx",
        "frame_index",
        "frame_id",
        "frame_number",
        "frame_no",
        "frame_num",
    ),
    "time": ("time_s", "time_sec", "time_seconds", "seconds", "t_s", "time_ms", "t_ms", "time", "t"),
    "fish": (
        *(
            noun + tail
            for noun in ("fish", "individual", "animal", "track")
            for tail in ("", "_id", "_name", "_no")
        ),
        *("individuals", "identity", "ind", "id", "particle"),
    ),
}
EXAMPLE = "--columns frame=A,fish=B,x=C,y=D"


class Pair(NamedTuple):
    """The columns of one position."""

    name: tuple[str, ...]  # the words of the header, without the axis and the unit
    unit: str
    x: int
    y: int


def parse_columns(text: str) -> Columns:
    columns: Columns = {}
    for entry in text.split(","):
        role, _, name = (part.strip() for part in entry.partition("="))
        if role.lower() not in ROLES or not name:
            raise UserError(f"--columns takes ROLE=NAME with the roles {', '.join(ROLES)}, not {entry!r}.")
        columns.setdefault(role.lower(), []).append(name)
    if len(columns.get("x", ())) != len(columns.get("y", ())):
        raise UserError("--columns needs a y for each x.")
    if repeated := [role for role, names in columns.items() if names[1:] and role not in "xy"]:
        raise UserError(f"--columns names {repeated[0]} twice.")
    return columns


def matching(names: list[str], wanted: str) -> list[int]:
    """The columns with this name, in any spelling. `*` stands for any text."""
    if "*" in wanted:
        return [
            k for k, name in enumerate(names) if fnmatchcase(name.lower(), wanted.lower().replace("[", "[[]"))
        ]
    exact = [k for k, name in enumerate(names) if name == wanted]
    return exact or [k for k, name in enumerate(names) if words(name) == words(wanted) != ()]


def evident_pairs(names: list[str]) -> list[Pair]:
    """Every two columns whose names differ only in an x and a y. One that lacks its other has -1 for it."""
    found: dict[tuple[tuple[str, ...], str], dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(names):
        axes = [word for word in words(name) if word in ("x", "y")]
        rest = tuple(word for word in words(name) if word not in ("x", "y", *UNITS))
        if len(axes) == 1:
            axis = found[rest, _unit(name)]
            axis[axes[0]] = -1 if axes[0] in axis else column  # a repeated name is as useless as none
    return [Pair(*key, axis.get("x", -1), axis.get("y", -1)) for key, axis in found.items()]


def find_role(table: Table, columns: Columns, role: str) -> int | None:
    if role not in columns:
        taken = {k for names in columns.values() for name in names for k in matching(table.names, name)}
        column = table.find(*ALIASES[role])
        return None if column in taken else column
    return _named(table, columns[role][0])[0]


def find_pairs(table: Table, columns: Columns, long: bool) -> list[Pair]:
    """One position in a long table, or one for each fish in a wide one. Each may come in several units."""
    if "x" in columns:
        xs, ys = ([k for name in columns[axis] for k in _named(table, name)] for axis in "xy")
        if len(xs) != len(ys) or set(xs) & set(ys) or (long and xs[1:]):
            need = "one x and one y, since a column names the fish" if long else "an x and a y for each fish"
            raise UserError(f"{table.file}: --columns picks {_list(table, xs + ys)}, but must pick {need}.")
        return [Pair((table.names[x],), _unit(table.names[x]), x, y) for x, y in zip(xs, ys, strict=True)]

    # Names that differ only in their numbers are one kind: x1 and x2, but not head_x and tail_x.
    kinds = defaultdict(list)
    for pair in evident_pairs(table.names):
        kinds[tuple("#" if word.isdigit() else word for word in pair.name)].append(pair)
    whole = [pairs for pairs in kinds.values() if any(min(pair.x, pair.y) >= 0 for pair in pairs)]
    pairs = kinds.get(()) or kinds.get(("#",)) or (whole[0] if len(whole) == 1 else [])
    if not pairs or (long and len({pair.name for pair in pairs}) > 1):
        raise UserError(
            f"{table.file}: it isn't evident which of {_list(table, range(len(table.names)))} are the "
            f"positions. Name them, as in {EXAMPLE}."
        )
    for pair in pairs:
        if min(pair.x, pair.y) < 0:
            raise UserError(
                f"{table.file} needs exactly one x and one y for {' '.join(pair.name) or 'the fish'}."
            )
    return pairs


def _unit(name: str) -> str:
    return next((word for word in words(name) if word in ("cm", "mm")), "px")


def _named(table: Table, name: str) -> list[int]:
    if not (found := matching(table.names, name)):
        raise UserError(
            f"{table.file} has no column {name!r}. It has {_list(table, range(len(table.names)))}."
        )
    return found


def _list(table: Table, columns: list[int] | range) -> str:
    return ", ".join([table.names[k] for k in columns[:30]] + ["…"] * (len(columns) > 30))
