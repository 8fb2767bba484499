"""Writes a session as it happens."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from rig.bus.messages import RECORDED, Message
from rig.errors import UserError
from rig.files import drafted, make_folder, require_new
from rig.session.manifest import MANIFEST, RECORDING, Manifest
from rig.session.tables import columns_of


def create_session(folder: Path, manifest: Manifest, extra_files: Mapping[str, str] = {}) -> None:
    """A new session that holds no messages yet. It appears whole or not at all."""
    require_new(folder)
    make_folder(folder.parent)
    with drafted(folder) as draft:
        draft.mkdir()
        description = msgspec.json.format(msgspec.json.encode(manifest)).decode() + "\n"
        for name, text in {MANIFEST: description, **extra_files}.items():
            with (draft / name).open("x", encoding="utf-8") as file:
                print(text, end="", file=file, flush=True)
                os.fsync(file.fileno())
        create_tables(draft / RECORDING, RECORDED)


def create_tables(file: Path, kinds: Iterable[type[Message]]) -> None:
    database = sqlite3.connect(file)
    database.execute("BEGIN")
    for kind in kinds:
        columns = ", ".join(f"{column.name} {column.sql_type}" for column in columns_of(kind).values())
        database.execute(f"CREATE TABLE {kind.topic} ({columns})")
    database.commit()
    database.close()


class RecordingWriter:
    """Whatever has been committed survives a kill, and a power cut."""

    def __init__(self, folder: Path, name: str = RECORDING) -> None:
        self._database = sqlite3.connect(folder / name, check_same_thread=False)
        self._database.execute("PRAGMA journal_mode=WAL")
        self._database.execute("PRAGMA synchronous=FULL")

    def write(self, message: Message) -> None:
        row = [column.store(getattr(message, name)) for name, column in columns_of(type(message)).items()]
        self._database.execute(f"INSERT INTO {message.topic} VALUES ({','.join('?' * len(row))})", row)

    def store(self, messages: Iterable[Message]) -> None:
        """Write and commit all of them, or none."""
        with self._database:
            for message in messages:
                self.write(message)

    def close(self) -> None:
        self._database.commit()
        # A WAL database won't open in a read-only folder, nor safely on a network share. A reader that is
        # looking in right now blocks the change; the recording is whole all the same.
        with suppress(sqlite3.OperationalError):
            self._database.execute("PRAGMA journal_mode=DELETE")
        self._database.close()


def seal(folder: Path) -> None:
    """Close a recording as its recorder would have. SQLite refuses while anyone else has it open."""
    try:
        with closing(sqlite3.connect(folder / RECORDING, timeout=0)) as database:
            database.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise UserError(f"{folder} is still being written, or is open in another program.") from None
        raise UserError(f"{folder} can't be written: {error}.") from None
