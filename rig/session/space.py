"""How much of the disk a session's tables need. They always come before its video."""

import shutil
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from rig.errors import UserError

MARGIN_BYTES = 20_000_000  # for SQLite's log, and for the video of the moment before it gives way


def table_bytes(fish: int, frames: float) -> float:
    """A generous estimate for the recording and its second pass together."""
    return MARGIN_BYTES + frames * (1500 + 300 * fish + 32 * fish**2)


def free_bytes(folder: Path) -> int:
    """On the disk where the folder is, or will be."""
    return shutil.disk_usage(_existing(folder)).free


def require_space(folder: Path, needed_bytes: float) -> None:
    if (free := free_bytes(folder)) < needed_bytes:
        raise UserError(
            f"The tracks alone need up to {needed_bytes / 1e6:,.0f} MB, and the disk of {folder} has "
            f"{free / 1e6:,.0f} MB free. Free some space, or record to another disk with --out."
        )


def hold_space(folder: Path, size: float) -> IO[bytes]:
    """Keeps space from other programs until the result is closed, or this process dies."""
    try:
        file = TemporaryFile(dir=_existing(folder), buffering=0)  # noqa: SIM115
        for _ in range(round(size / 1e6)):
            file.write(bytes(1_000_000))
    except OSError as error:
        raise UserError(f"The folder {folder} can't be made: {error.strerror}.") from None
    return file


def _existing(folder: Path) -> Path:
    return next(filter(Path.exists, (folder, *folder.resolve().parents)))
