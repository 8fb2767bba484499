"""Writes tables to files that don't exist yet."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from rig.files import drafted, make_folder, require_new

FORMULA = r"'*[=+\-@\t\r]"


def prepare_files(folder: Path, names: Iterable[str]) -> list[Path]:
    files = [folder / name for name in names]
    for file in files:
        require_new(file)
    make_folder(folder)
    return files


def as_text(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Text that a spreadsheet would run as a formula gains an apostrophe. By default, in every column."""
    return table.with_columns(
        (pl.col(columns) if columns else pl.col(pl.String)).str.replace(f"^({FORMULA})", "'$1")
    )


def unguarded(text: pl.Series) -> pl.Series:
    """Undoes `as_text`."""
    return text.str.replace(f"^'({FORMULA})", "$1")


def write_csv(parts: Iterable[pl.DataFrame], file: Path) -> None:
    """NaN becomes an empty cell, and text stays text in a spreadsheet."""
    with drafted(file) as draft, draft.open("xb") as output:
        for number, part in enumerate(parts):
            as_text(part.fill_nan(None)).write_csv(output, include_header=number == 0)


def write_parquet(parts: Iterable[pl.DataFrame], file: Path) -> None:
    """NaN becomes null. The parts pass through files of their own, so that few are in memory at once."""
    with drafted(file) as draft:
        pieces = []
        for number, part in enumerate(parts):
            pieces.append(draft.with_name(f"{number}.part"))
            part.fill_nan(None).write_parquet(pieces[-1], compression="lz4")
        pl.scan_parquet(pieces, glob=False, hive_partitioning=False).sink_parquet(draft)
