"""`shoalrig review`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import Headless, SessionFolder


def review(
    folder: SessionFolder,
    footage: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For a replay whose footage has moved.")
    ] = None,
    headless: Headless = False,
) -> None:
    """Look through a session in the browser, and correct its tracks.

    Corrections go into a log beside the recording. `analyze` and `export` apply them.
    """
    from rich.console import Console

    from rig.console.review import ReviewView
    from rig.session.reader import open_session

    session = open_session(folder)
    with Console(stderr=True).status("Reading the session"):
        view = ReviewView(session, footage)
    with suppress(KeyboardInterrupt):
        view.attend(headless)
    print(f"Corrections in force: {len(session.best().log.corrections)}.")
