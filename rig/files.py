"""Makes files and folders without ever writing over one."""

import atexit
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from rig.errors import UserError


def require_new(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists, and nothing is ever written over. Choose another --out.")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"The folder {folder} can't be made: {error.strerror}.") from None


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Where to build a file or a folder that takes the place `path` only once it is whole."""
    try:
        with TemporaryDirectory(prefix=".shoalrig-", dir=path.parent) as scratch:
            yield (draft := Path(scratch, path.name))
            draft.rename(path)
    except (OSError, sqlite3.OperationalError) as error:
        raise UserError(f"{path} can't be written: {getattr(error, 'strerror', None) or error}.") from None


def scratch_folder() -> Path:
    """A new folder that lasts until Python exits."""
    atexit.register(shutil.rmtree, folder := mkdtemp(prefix="shoalrig-"), ignore_errors=True)
    return Path(folder)
