"""Reads one of a session's SQLite files: closed, cut off, read-only or still growing."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from rig.bus.messages import RECORDED
from rig.errors import UserError
from rig.files import scratch_folder


class Database:
    """Every read sees the rows that the first one did, so the tables agree while a recorder adds to them."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def count(self, table: str) -> int:
        if table not in self._counts:
            raise self.damaged(table)
        return self._counts[table]

    def select(self, columns: str, table: str, ordering: str, size: int) -> Iterator[list[tuple]]:
        """In batches of `size` rows; at least one."""
        sql = f"SELECT {columns} FROM {table} WHERE rowid <= {self.count(table)} {ordering}"
        with self._explained(), closing(_connect(self._readable)) as connection:
            cursor = connection.execute(sql)
            yield cursor.fetchmany(size)
            yield from iter(lambda: cursor.fetchmany(size), [])

    def damaged(self, table: str) -> UserError:
        return UserError(f"{self.file} can't be read: its table `{table}` is damaged.")

    @cached_property
    def _counts(self) -> dict[str, int]:
        with self._explained(), closing(_connect(self._readable)) as connection:
            connection.execute("BEGIN")
            present = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            return {
                table: connection.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0]
                for table in present & {kind.topic for kind in RECORDED}
            }

    @cached_property
    def _readable(self) -> Path:
        """SQLite must write to take up the log of a file that was cut off. Where it can't, it gets a copy."""
        try:
            with closing(_connect(self.file)) as connection:
                connection.execute("PRAGMA schema_version")
            return self.file
        except sqlite3.OperationalError:
            copy = Path(shutil.copyfile(self.file, scratch_folder() / self.file.name))
        for log in (f"{copy.name}-wal", f"{copy.name}-journal"):
            if self.file.with_name(log).exists():
                shutil.copyfile(self.file.with_name(log), copy.with_name(log))
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("PRAGMA journal_mode=DELETE")
        return copy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError, UnicodeError) as error:
            raise UserError(
                f"{self.file} can't be read: {getattr(error, 'strerror', None) or error}."
            ) from None


def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)
