"""Files with a JSON object on each line, which only ever grow, and which people may edit."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from rig.errors import UserError
from rig.limits import LIST_MB, require_small

Entry = TypeVar("Entry")


def read_lines(file: Path, kind: type[Entry], check: Callable[[Entry], None] | None = None) -> list[Entry]:
    """A missing file is an empty one. `check` raises UserError for an entry that can't be."""
    try:
        require_small(file, LIST_MB)
        lines = file.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UserError(f"{file} can't be read: {error.strerror}.") from None
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                entries.append(msgspec.json.decode(text, type=kind))
                if check:
                    check(entries[-1])
        except (msgspec.DecodeError, UnicodeError, RecursionError, UserError) as error:
            cause = str(error).rstrip(".")
            raise UserError(f"Line {number} of {file} is faulty: {cause}. Mend it, or delete it.") from None
    return entries


def append_line(file: Path, entry: object) -> None:
    """It is on the disk when this returns."""
    with file.open("a+b") as lines:
        lines.seek(max(lines.tell() - 1, 0))
        unended = lines.read() not in (b"", b"\n")  # as an editor may leave it
        lines.write(b"\n" * unended + msgspec.json.encode(entry) + b"\n")
        lines.flush()
        os.fsync(lines.fileno())
