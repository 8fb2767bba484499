"""Which files make which trial, and who was tested in each."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rig.errors import UserError
from rig.experiment.model import Subjects
from rig.importing.table import plain, read_table

ONE_FISH = re.compile(r"(?:(.*?)[_\-. ])?(?:fish|id)[_\- ]?(\d+)", re.IGNORECASE)  # as TRex names its files
FILE = ("file", "file_name", "path", "video")


class Trial(NamedTuple):
    name: str  # unlike any other's, and fit for a folder
    files: list[Path]


class Details(NamedTuple):
    """What is known of a trial besides its tracks."""

    subjects: Subjects
    conditions: Path | None


def group_trials(files: Sequence[Path], videos: bool = False) -> list[Trial]:
    """Files in one folder named NAME_fish0, NAME_fish1 (or _id0) are one trial. Any other is its own."""
    groups: dict[tuple[Path, bool], list[tuple[int, Path]]] = defaultdict(list)
    for whole, file in {file.resolve(): file for file in files}.items():
        fish = None if videos else ONE_FISH.fullmatch(whole.stem)
        common = whole.with_stem(fish[1] or whole.parent.name or "fish") if fish else whole
        groups[common, bool(fish)].append((int(fish[2]) if fish else 0, file))
    stems = [common for common, _ in groups]
    # Trackers give every trial's file one name, so the folders that differ go into the trial's name.
    names = [stem.stem for stem in stems]
    if len({name.lower() for name in names}) < len(names):
        shared = set.intersection(*(set(stem.parent.parts) for stem in stems))
        names = [
            "-".join([*(part for part in stem.parent.parts[1:] if part not in shared), stem.stem])
            for stem in stems
        ]
    trials = [
        Trial(name, [file for _, file in sorted(group)])
        for name, group in zip(names, groups.values(), strict=True)
    ]
    taken: dict[str, Trial] = {}
    for trial in trials:
        if (other := taken.setdefault(trial.name.lower(), trial)) is not trial:
            raise UserError(
                f"{other.files[0]} and {trial.files[0]} would both become {trial.name}. Give only one."
            )
    return trials


class Roster:
    """A table of many files, with the group, day and trial of each, and its conditions file if it has one."""

    def __init__(self, file: Path) -> None:
        expected = "a header with the columns file, group, day and trial"
        self._file = file
        table = read_table(file, _is_header, expected).filled()
        aliases = {"file": FILE} | {name: (name,) for name in (*Subjects.__struct_fields__, "conditions")}
        columns = {name: table.find(*spellings) for name, spellings in aliases.items()}
        cells = {
            name: (table.labels if name in ("group", "day", "trial") else table.text)(column)
            for name, column in columns.items()
            if column is not None
        }
        self._rows = {
            line: {name: text[row] for name, text in cells.items() if text[row]}
            for row, line in enumerate(table.lines.tolist())
        }
        for name in ("file", "group"):
            if (column := columns[name]) is not None and (empty := cells[name] == "").any():
                raise table.error(empty.arg_true()[0], column, f"must name the {name}")

    def details(self, trial: Trial) -> Details:
        """A row names its trial by a path from the table's folder, or failing that by the end of its path."""
        wholes = [file.resolve() for file in trial.files]
        paths = {line: Path(row["file"].replace("\\", "/")) for line, row in self._rows.items()}
        endings = [_folded(whole) for file in wholes for whole in (file, file.with_suffix(""))]
        lines = [line for line, path in paths.items() if (self._file.parent / path).resolve() in wholes] or [
            line
            for line, path in paths.items()
            if _folded(path) == _folded(Path(trial.name))
            or any(ending[-len(path.parts) :] == _folded(path) for ending in endings)
        ]
        if not lines:
            raise UserError(f"{self._file} has no row for {trial.files[0]}.")
        rows = [{name: text for name, text in self._rows[line].items() if name != "file"} for line in lines]
        if differing := [line for line, row in zip(lines, rows, strict=True) if row != rows[0]]:
            raise UserError(
                f"{self._file}: lines {lines[0]} and {differing[0]} are both for {trial.files[0]}."
            )
        conditions = rows[0].pop("conditions", None)
        return Details(
            Subjects(**rows[0]), self._file.parent / conditions.replace("\\", "/") if conditions else None
        )


def details_of(trial: Trial, given: Details, roster: Roster | None) -> Details:
    """The table's row, with the command line's values for what the row leaves empty."""
    listed = roster.details(trial) if roster else given
    merged = {
        name: getattr(listed.subjects, name) or getattr(given.subjects, name)
        for name in Subjects.__struct_fields__
    }
    conditions = listed.conditions or given.conditions
    return Details(Subjects(**merged), conditions and conditions.absolute())  # a worker has another folder


def _folded(path: Path) -> list[str]:
    """Its parts, as Windows and macOS compare them."""
    return [unicodedata.normalize("NFC", part).casefold() for part in path.parts]


def _is_header(names: list[str]) -> bool:
    known = set(map(plain, names))
    return bool(known & set(map(plain, FILE)) and known & {"group", "day", "trial", "conditions"})
