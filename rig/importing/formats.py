"""Tells the formats apart."""

from pathlib import Path

import h5py
import numpy as np
import polars as pl

from rig.errors import UserError
from rig.importing import idtrackerai, layouts, poses, trex
from rig.importing.columns import EXAMPLE, Columns, evident_pairs, matching
from rig.importing.table import Table, is_number, read_table
from rig.importing.tracked import Tracked
from rig.importing.unpacking import check_hdf5
from rig.limits import TRACKS_MB, require_numbers, require_small

BINARY = (".npy", ".npz", ".h5", ".hdf5", ".parquet")
UNREAD = {
    ".slp": "Export it from SLEAP as an analysis HDF5 file",
    ".mat": "Use idTracker's trajectories.txt",
    **dict.fromkeys([".xls", ".xlsx", ".ods"], "Save it as CSV UTF-8"),
    **dict.fromkeys([".avi", ".mkv", ".mov", ".mp4"], "Track a video with shoalrig replay"),
}


def read_tracks(file: Path, columns: Columns) -> Tracked:
    suffix = file.suffix.lower()
    if not file.is_file():
        raise UserError(
            f"{file} {'is a folder. Name the files in it' if file.exists() else 'does not exist'}."
        )
    if suffix in UNREAD:
        raise UserError(f"{file} can't be imported as it is. {UNREAD[suffix]}.")
    tracked = _binary(file, suffix, columns) if suffix in BINARY else _text(file, columns)
    if not len(tracked.positions):
        raise UserError(f"{file} holds no frames.")
    if tracked.frames is not None:
        for wrong, complaint in (
            (
                np.floor(tracked.frames) != tracked.frames,
                "is no whole number. If these are times, give --columns time=NAME",
            ),
            (np.diff(tracked.frames, prepend=-np.inf) <= 0, "is repeated or out of order"),
        ):
            if wrong.any():
                raise UserError(f"{file}: frame {tracked.frames[wrong][0]:g} {complaint}.")
    return tracked


def _binary(file: Path, suffix: str, columns: Columns) -> Tracked:
    try:
        require_small(file, TRACKS_MB)
        if suffix == ".npy":
            return idtrackerai.read_npy(file)
        if suffix == ".npz":
            return trex.read_npz(file)
        return layouts.read_named(_parquet(file), columns) if suffix == ".parquet" else _hdf5(file, columns)
    except UserError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # no library bounds what damage raises
        raise UserError(f"{file} can't be read as tracks: {error}.") from None


def _hdf5(file: Path, columns: Columns) -> Tracked:
    with h5py.File(file) as content:
        check_hdf5(file, content)
        if "trajectories" in content:
            return idtrackerai.read_h5(file, content)
        if "tracks" in content and "node_names" in content:
            return poses.read_sleap(file, content, _point(columns))
        for group in content.values():
            if group is not None and "pandas_type" in group.attrs:
                return poses.read_deeplabcut_h5(file, group, _point(columns))
    raise UserError(f"{file} is none of the HDF5 files of idtracker.ai, DeepLabCut or SLEAP.")


def _parquet(file: Path) -> Table:
    with file.open("rb") as source:  # given a name, Polars would take it for a pattern or an address
        stored = pl.scan_parquet(source)
        require_numbers(file, stored.select(pl.len()).collect().item() * len(stored.collect_schema()))
        cells = stored.collect().cast(pl.String).fill_null("")
    return Table(file, cells.columns, cells, np.arange(len(cells)) + 1, [])


def _text(file: Path, columns: Columns) -> Tracked:
    def is_header(names: list[str]) -> bool:
        if any(names) and all(map(is_number, names)):
            return True
        if "x" in columns:
            return any(matching(names, name) for name in columns["x"] + columns["y"])
        return poses.is_deeplabcut_header(names) or any(min(p.x, p.y) >= 0 for p in evident_pairs(names))

    expected = f"columns of positions, such as x and y. Name others with {EXAMPLE}"
    table = read_table(file, is_header, expected, TRACKS_MB)
    if poses.is_deeplabcut_header(table.names):
        return poses.read_deeplabcut_csv(table.filled(), _point(columns))
    headless = table.names[0] == "1"
    above = [
        row for row in table.above if sum(map(bool, row)) > max(len(table.names) // 2, 1)
    ]  # no mere titles
    if headless and above and not all(name.isdigit() for name in columns.get("x", ["x"])):
        named = f"the columns {', '.join(columns['x'] + columns['y'])}" if "x" in columns else expected
        raise UserError(f"{file} needs {named}. Above its numbers it has: {', '.join(above[-1])[:300]}.")
    if "x" in columns:
        return layouts.read_named(table, columns)
    if headless:
        return layouts.read_unnamed(table)
    return trex.read_csv(table.filled()) if trex.is_trex(table) else layouts.read_named(table, columns)


def _point(columns: Columns) -> str | None:
    return columns["point"][0] if "point" in columns else None
