"""`shoalrig export`."""

from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import SessionFolder


def export(
    folder: SessionFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go. None is ever written over.")],
) -> None:
    """Write a session's tracks, network, indices and stimulus as tidy CSV."""
    from rich.console import Console
    from rich.progress import track

    from rig.export.files import prepare_files, write_csv
    from rig.export.tables import TABLES
    from rig.session.reader import open_session

    session, console = open_session(folder), Console(stderr=True)
    files = prepare_files(out, [f"{name}.csv" for name in TABLES])
    jobs = list(zip(TABLES.values(), files, strict=True))
    for table, file in track(
        jobs, "Exporting", console=console, transient=True, disable=not console.is_terminal
    ):
        write_csv(table(session), file)
    print(f"Wrote {', '.join(file.name for file in files)} to {out}")
