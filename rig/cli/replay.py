"""`shoalrig replay`."""

from pathlib import Path
from typing import Annotated

import typer

from rig import limits
from rig.cli.importing import Conditions, Day, Group, SubjectsTable, TrialName
from rig.cli.options import Fps, Headless, NewSession, PxPerCm, between, parse_arena


def replay(
    footage: Annotated[
        Path, typer.Argument(metavar="VIDEO_OR_IMAGE_FOLDER", help="Fish filmed from above or below.")
    ],
    fish: Annotated[
        int, typer.Option(metavar="N", callback=between(1, limits.MOST_FISH), help="How many fish there are.")
    ],
    out: NewSession,
    fps: Fps = None,
    px_per_cm: PxPerCm = None,
    body_length_px: Annotated[
        float | None,
        typer.Option(
            metavar="L",
            callback=between(*limits.BODY_LENGTH_RANGE_PX),
            help="Snout to tail. By default it is measured.",
        ),
    ] = None,
    arena: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="In pixels. Whatever lies outside is ignored.")
    ] = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The lens, arena and scale of the rig that filmed it.")
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Another detector, as an ONNX file."),
    ] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Keep the footage's own pace.")] = False,
    headless: Headless = False,
    conditions: Conditions = None,
    group: Group = None,
    day: Day = None,
    trial: TrialName = None,
    subjects: SubjectsTable = None,
) -> None:
    """Track recorded footage and estimate its network, as fast as possible and dropping no frame.

    Without --conditions, any rotating dots are measured from the picture.
    """
    from rich.console import Console
    from rich.progress import track

    from rig.cli.status import run_with_status
    from rig.experiment.model import Experiment, FileCamera, Subjects, Tracking
    from rig.importing.trials import Details, Roster, Trial, details_of
    from rig.processes.replay_plan import plan_replay
    from rig.session.writer import require_new

    require_new(out)
    given = Details(Subjects(group=group, day=day, trial=trial), conditions)
    known = details_of(Trial(footage.stem, [footage]), given, Roster(subjects) if subjects else None)
    experiment = Experiment(
        fish=fish,
        subjects=known.subjects,
        camera=FileCamera(path=str(footage), fps=fps, realtime=realtime),
        tracking=Tracking(body_length_px=body_length_px, weights=str(weights) if weights else None),
    )
    console = Console(stderr=True)
    plan, frames = plan_replay(
        experiment,
        out,
        px_per_cm,
        parse_arena(arena) if arena else None,
        calibration,
        known.conditions,
        lambda frames, total: track(
            frames,
            "Measuring the dots",
            total,
            console=console,
            transient=True,
            disable=not console.is_terminal,
        ),
    )
    if not known.conditions:
        for name, text in plan.extra_files.items():
            print(f"The footage shows rotating dots. To correct these rows, edit {out / name}.\n\n{text}")
    run_with_status(plan._replace(headless=headless), frames)
