"""`shoalrig export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import SessionFolder, between
from rig.errors import UserError


class Format(StrEnum):
    csv = "csv"
    parquet = "parquet"
    movement = "movement"
    mp4 = "mp4"


def _seconds(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="S", callback=between(0, 1e7), help=help)


def export(
    folder: SessionFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go. None is ever written over.")],
    formats: Annotated[
        list[Format] | None,
        typer.Option("--format", case_sensitive=False, help="By default csv. Repeat it for several."),
    ] = None,
    start: Annotated[float | None, _seconds("Where the MP4 begins.")] = None,
    end: Annotated[float | None, _seconds("Where the MP4 ends.")] = None,
    footage: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For the MP4 of a replay whose footage has moved.")
    ] = None,
    live: Annotated[
        bool,
        typer.Option("--live", help="The tracks and network as streamed, not repaired or corrected."),
    ] = False,
) -> None:
    """Write a session as tidy tables, as a file for `movement`, or as a video with its network drawn in."""
    from collections.abc import Callable
    from functools import partial

    from rich.console import Console
    from rich.progress import Progress

    from rig.conditions.timeline import Timeline
    from rig.export.files import prepare_files, write_csv, write_parquet
    from rig.export.tables import tables_of
    from rig.session.gaps import gaps_in
    from rig.session.reader import open_session

    session, console, wanted = open_session(folder), Console(stderr=True), formats or [Format.csv]
    session = session if live else session.best()
    if Format.mp4 not in wanted and (start, end, footage) != (None, None, None):
        raise UserError("--start, --end and --footage are for --format mp4. Tables hold the whole session.")
    bars = Progress(console=console, transient=True, disable=not console.is_terminal)
    jobs: dict[str, Callable[[Path], str | None]] = {}
    if Format.mp4 in wanted:
        from rig.export.movie import frames_between, write_movie

        frames = frames_between(session, start, end)
        span = "" if start is None and end is None else f"_{start or 0:g}-{end or session.duration_s:g}s"
        drawing = partial(bars.track, total=len(frames), description="Drawing")
        jobs[f"overlay{span}.mp4"] = partial(
            write_movie, session, frames=frames, footage=footage, progress=drawing
        )
    writers = {Format.csv: write_csv, Format.parquet: write_parquet}
    if tabular := [kind for kind in writers if kind in wanted]:
        periods = Timeline(session).periods  # now, so that a faulty conditions file stops it at its start
        for kind in tabular:
            tables = tables_of(session, periods)
            jobs |= {f"{name}.{kind}": partial(writers[kind], parts) for name, parts in tables.items()}
    if Format.movement in wanted:
        from rig.export.movement import write_movement

        jobs["movement.csv"] = partial(write_movement, session)

    if out.resolve() == folder.resolve():
        raise UserError("--out is the session itself, which holds only its recording. Choose another folder.")
    files = prepare_files(out, jobs)
    with bars:
        remarks = [jobs[file.name](file) for file in bars.track(files, description="Exporting")]
    print(f"Wrote {', '.join(jobs)} to {out}")
    for remark in (*gaps_in(session), *filter(None, remarks)):
        print(remark, file=sys.stderr)
    if session.layer != "live":
        print(f"These are the {session.layer} tracks and their network. For those streamed, add --live.")
    if Format.movement in wanted:
        print(f'In movement: load_poses.from_dlc_file("movement.csv", fps={session.manifest.fps:.8g})')
