"""Makes files and folders without ever writing over one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.errors import UserError


def require_new(path: Path) -> None:
    if path.exists():
        raise UserError(f"{path} already exists, and nothing is ever written over. Choose another --out.")


def make_folder(folder: Path, exist_ok: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=exist_ok)
    except OSError as error:
        raise UserError(f"The folder {folder} can't be made: {error.strerror}.") from None


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Where to build a file or a folder that takes the place `path` only once it is whole."""
    try:
        with TemporaryDirectory(prefix=".shoalrig-", dir=path.parent) as scratch:
            yield (draft := Path(scratch, path.name))
            draft.rename(path)
    except OSError as error:
        raise UserError(f"{path} can't be written: {error.strerror or error}.") from None
