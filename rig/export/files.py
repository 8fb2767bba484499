"""Writes tables to files that don't exist yet."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from rig.errors import UserError


def prepare_files(folder: Path, names: Iterable[str]) -> list[Path]:
    files = [folder / name for name in names]
    for file in files:
        if file.exists():
            raise UserError(f"{file} already exists, and nothing is ever written over. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"The folder {folder} can't be made: {error.strerror}.") from None
    return files


def write_csv(parts: Iterable[pl.DataFrame], file: Path) -> None:
    """NaN becomes an empty cell, and text that a spreadsheet would run as a formula gains an apostrophe."""
    with file.open("xb") as output:
        for number, part in enumerate(parts):
            safe = part.fill_nan(None).with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1"))
            safe.write_csv(output, include_header=number == 0)
