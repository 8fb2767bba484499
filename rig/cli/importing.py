"""`shoalrig import`, and the options that it shares with `replay`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.options import Fps, NewSessions, PxPerCm, Scheduler, Workers

if TYPE_CHECKING:
    from rig.session.reader import Session

Conditions = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.csv",
        help="The stimulus: rows of label, start_s, end_s, rotation_deg_s, centre_x_px and centre_y_px.",
    ),
]
Group = Annotated[str | None, typer.Option(metavar="NAME", help="The group of fish: the unit of statistics.")]
Day = Annotated[str | None, typer.Option(metavar="NAME", help="The day of testing.")]
TrialName = Annotated[str | None, typer.Option(metavar="NAME", help="The trial's name or number.")]
SubjectsTable = Annotated[
    Path | None,
    typer.Option(metavar="TABLE.csv", help="A row for each file: file, group, day, trial and conditions."),
]


def import_tracks(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Another tracker's output.")],
    out: NewSessions,
    fps: Fps = None,
    px_per_cm: PxPerCm = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="frame=A,fish=B,x=C,y=D", help="For a table whose names aren't evident."),
    ] = None,
    keep_estimated: Annotated[
        bool, typer.Option("--keep-estimated", help="Keep positions that the tracker marks as guesses.")
    ] = False,
    conditions: Conditions = None,
    group: Group = None,
    day: Day = None,
    trial: TrialName = None,
    subjects: SubjectsTable = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Make sessions from idtracker.ai, idTracker, TRex, DeepLabCut, SLEAP, MOTChallenge or any table.

    Each file is a trial, except that NAME_fish0, NAME_fish1 and so on are the fish of one.
    """
    from rich.console import Console

    from rig.experiment.model import Subjects
    from rig.importing.columns import parse_columns
    from rig.importing.recording import Reading, import_trial
    from rig.importing.trials import Details, Roster, details_of, group_trials

    reading = Reading(fps, px_per_cm, parse_columns(columns) if columns else {}, keep_estimated)
    given = Details(Subjects(group=group, day=day, trial=trial), conditions)
    trials, roster = group_trials(files), Roster(subjects) if subjects else None
    details = {one.name: details_of(one, given, roster) for one in trials}
    if len(trials) == 1:
        with Console(stderr=True).status("Importing"):
            session = import_trial(trials[0].files, out, reading, *details[trials[0].name])
        _describe(session)
        return

    from rig.analysis.pool import Pool
    from rig.cli.batch import make_sessions

    makers = {
        one.name: partial(
            import_trial,
            [file.absolute() for file in one.files],
            reading=reading,
            **details[one.name]._asdict(),
        )
        for one in trials
    }
    for session in make_sessions(makers, out, Pool(workers, scheduler), "imported"):
        _describe(session)


def _describe(session: "Session") -> None:
    from rig.bus.messages import Event
    from rig.cli.info import print_summary

    found, files = session.manifest.found, [source.path for source in session.manifest.sources]
    print(f"{'Read':<11}{files[0]}{f' and {len(files) - 1} more' if files[1:] else ''} ({found['format']})")
    print_summary(session)
    notes = [event.text for event in session.messages(Event) if event.kind == "note"]
    if any(name != str(k + 1) for k, name in enumerate(found["fish_names"])):
        notes.append(f"From fish 1 on, the file's names are {', '.join(found['fish_names'])}.")
    for note in notes:
        print(f"{'Note':<11}{note}")
    print(f"The session is in {session.folder}.\n")
