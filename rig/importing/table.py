"""The one reader of text tables, as trackers write them and as people save them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from rig.errors import UserError
from rig.limits import LIST_MB, LONGEST_LINE, MOST_COLUMNS, require_small

HEADER_WITHIN = 40  # lines
CELLS_AT_ONCE = 200_000
MISSING = ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"]
# A comma that can't be one between thousands.
DECIMAL_COMMA = r"^[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)([eE][-+]?\d+)?$"


def words(name: str) -> tuple[str, ...]:
    """A name however it was typed: `centreX (px)` and `Centre_x_PX` both give centre, x, px."""
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def plain(name: str) -> str:
    return "".join(words(name))


def is_number(cell: str) -> bool:
    return cell.lower() in MISSING or bool(re.fullmatch(r"[-+]?([\d.,]*\d\.?([eE][-+]?\d+)?|[iI]nf)", cell))


class Table:
    """Cells as text. Columns are addressed by their place, since names can repeat."""

    def __init__(
        self, file: Path, names: list[str], cells: pl.DataFrame, lines: np.ndarray, above: list[list[str]]
    ) -> None:
        self.file, self.names = file, names
        self.lines = lines  # where each row is in the file
        self.above = above  # the rows over the header
        self.worded: set[int] = set()  # columns whose commas say nothing of how numbers are written
        self._cells, self._plain_names = cells, list(map(plain, names))

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *aliases: str) -> int | None:
        """The column that has the first of these names."""
        for alias in map(plain, aliases):
            found = [k for k, name in enumerate(self._plain_names) if name == alias]
            if any(not self.text(k).equals(self.text(found[0])) for k in found):
                raise UserError(f"{self.file} has two different columns called {self.names[found[0]]!r}.")
            if found:
                return found[0]
        return None

    def text(self, column: int) -> pl.Series:
        return self._cells.to_series(column)

    def labels(self, column: int) -> pl.Series:
        """Text that names things. Spellings that a person would take for the same become the first of them.

        A cell that says that it is missing is empty.
        """
        text, first, spelled = self.text(column), dict[str, str](), dict[str, str]()
        for cell in text.unique(maintain_order=True):
            if re.fullmatch(r"#[A-Z/0]+[!?]", cell):
                raise self.error((text == cell).arg_true()[0], column, "is a spreadsheet's error")
            name = re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(unicodedata.normalize("NFKC", cell).split()))
            key = name.casefold().rstrip(".")
            spelled[cell] = "" if key in MISSING else first.setdefault(key, name)
        return text.replace_strict(spelled)

    def numbers(self, column: int, required: bool = False) -> np.ndarray:
        return self.parse(self.text(column), column, required)

    def parse(self, text: pl.Series, column: int, required: bool = False) -> np.ndarray:
        """Numbers from the text of a column, or a part of it. NaN marks a cell that is empty or infinite."""
        digits = text.str.replace("−", "-", literal=True)
        if self._decimal_comma:
            if (points := digits.str.contains(".", literal=True)).any():
                raise self.error(points.arg_true()[0], column, "has a point, but others have a decimal comma")
            digits = digits.str.replace(",", ".", literal=True)
        values = digits.cast(pl.Float64, strict=False)
        numbers = np.where(values.is_finite().fill_null(False), values, np.nan)
        wrong = values.is_null() & ~text.str.to_lowercase().is_in(MISSING)
        if wrong.any():
            hint = "is not a plain number, such as -1234.5"
            raise self.error(wrong.arg_true()[0], column, hint)
        if required and np.isnan(numbers).any():
            raise self.error(np.isnan(numbers).argmax(), column, "must be a number")
        return numbers

    def filled(self) -> "Table":
        """Without the rows that hold nothing but separators."""
        keep = self._cells.select(pl.any_horizontal(pl.all() != "")).to_series()
        return Table(self.file, self.names, self._cells.filter(keep), self.lines[keep.to_numpy()], self.above)

    def head(self, rows: int) -> "Table":
        return Table(self.file, self.names, self._cells.head(rows), self.lines[:rows], self.above)

    def error(self, row: int | np.integer, column: int, complaint: str) -> UserError:
        cell = self.text(column)[int(row)]
        shown = repr(cell[:60]) if cell else "the empty cell"
        return UserError(
            f"{self.file}, line {self.lines[row]}, column {self.names[column]}: {shown} {complaint}."
        )

    @cached_property
    def _decimal_comma(self) -> bool:
        columns = (column for k, column in enumerate(self._cells) if k not in self.worded)
        return any(column.str.contains(DECIMAL_COMMA).any() for column in columns)


def read_table(
    file: Path, is_header: Callable[[list[str]], bool], expected: str, largest_mb: int = LIST_MB
) -> Table:
    """The table under the first line that `is_header` accepts. `expected` tells the user what that takes.

    If it accepts a row of numbers, that row is data, and the columns are named 1, 2, 3 and so on.
    """
    try:
        require_small(file, largest_mb)
        with file.open(encoding="utf-8-sig") as text:
            head = list(islice(_lines(file, text), HEADER_WITHIN))
            # Spaces come last, as they also part the words of a title.
            for separators, (skipped, line) in product(("\t;,", " "), enumerate(head)):
                for separator in filter(line.__contains__, separators):
                    if is_header(cells := _split(line, separator)):
                        if len(cells) > MOST_COLUMNS:
                            raise UserError(
                                f"{file} has {len(cells):,} columns, and the limit is {MOST_COLUMNS:,}."
                            )
                        text.seek(0)
                        return _read(file, text, separator, head[: skipped + 1])
    except OSError as error:
        raise UserError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeError:
        raise UserError(f"{file} is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.") from None
    except csv.Error as error:
        raise UserError(f"{file} is no table: {error}.") from None
    first = next(filter(None, map(str.strip, head)), None)
    raise UserError(
        f"{file} needs {expected}. It starts with {first[:200]!r}." if first else f"{file} is empty."
    )


def _lines(file: Path, text: TextIO) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE + 1):
        if len(line) > LONGEST_LINE:
            raise UserError(f"{file} has a line beyond the limit of {LONGEST_LINE:,} characters.")
        if "\0" in line:  # as a crash leaves in a file that was being written
            raise UserError(f"{file} is damaged, or not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.")
        yield line


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _read(file: Path, text: TextIO, separator: str, head: Sequence[str]) -> Table:
    *above, names = (_split(line, separator) for line in head)
    skipped = len(head)
    if all(map(is_number, names)):
        names, skipped = [str(k + 1) for k in range(len(names))], skipped - 1
    else:
        while not names[-1]:
            names.pop()
    width, lines = len(names), []

    def rows() -> Iterator[list[str]]:
        reader = csv.reader(
            islice(_lines(file, text), skipped, None), delimiter=separator, skipinitialspace=True, strict=True
        )
        for row in reader:
            if len(row) != width:
                if not "".join(row).strip():
                    continue
                if "".join(row[width:]).strip() or len(row) < width:
                    raise UserError(
                        f"{file}, line {skipped + reader.line_num}: the row should have {width} cells, not "
                        f"{len(row)}. It starts with {separator.join(row)[:60]!r}."
                    )
            lines.append(skipped + reader.line_num)
            yield row[:width]

    schema, source = {str(k): pl.String for k in range(width)}, rows()
    batches = iter(lambda: list(islice(source, CELLS_AT_ONCE // width + 1)), [])
    parts = [
        pl.DataFrame(batch, schema, orient="row").select(pl.all().str.strip_chars()) for batch in batches
    ]
    table = Table(file, names, pl.concat([pl.DataFrame(schema=schema), *parts]), np.array(lines), above)
    if not lines or not len(table.filled()):
        raise UserError(f"{file} has no rows under its header.")
    return table
