"""`shoalrig replay`."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig import limits
from rig.cli.importing import Conditions, Day, Group, SubjectsTable, TrialName
from rig.cli.options import Fps, Headless, NewSessions, PxPerCm, Scheduler, Workers, between, parse_arena

if TYPE_CHECKING:
    from rig.importing.trials import Details


def replay(
    videos: Annotated[
        list[Path],
        typer.Argument(metavar="VIDEO_OR_IMAGE_FOLDER...", help="Fish filmed from above or below."),
    ],
    fish: Annotated[
        int, typer.Option(metavar="N", callback=between(1, limits.MOST_FISH), help="How many fish there are.")
    ],
    out: NewSessions,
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
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Another YOLO11 model, ONNX or .pt."),
    ] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Keep the footage's own pace.")] = False,
    headless: Headless = False,
    conditions: Conditions = None,
    group: Group = None,
    day: Day = None,
    trial: TrialName = None,
    subjects: SubjectsTable = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Track recorded footage and estimate its network, as fast as possible and dropping no frame.

    Without --conditions, any rotating dots are measured from the picture. Several videos run in parallel.
    """
    from rig.cli.running import run_with_status
    from rig.experiment.model import Experiment, FileCamera, Subjects, Tracking
    from rig.files import require_new
    from rig.importing.trials import Details, Roster, details_of, group_trials
    from rig.planning.replay import plan_replay
    from rig.progress import with_progress

    given, roster = (
        Details(Subjects(group=group, day=day, trial=trial), conditions),
        Roster(subjects) if subjects else None,
    )
    details = {
        one.name: (one.files[0], details_of(one, given, roster)) for one in group_trials(videos, videos=True)
    }
    arena_px = parse_arena(arena) if arena else None
    if len(details) > 1:
        options = {
            "fish": fish,
            "fps": fps,
            "px-per-cm": px_per_cm,
            "body-length-px": body_length_px,
            "arena": arena,
            "realtime": realtime,
        }
        files = {
            "calibration": calibration and calibration.absolute(),
            "weights": weights and weights.absolute(),
        }
        _replay_many(details, options | files, out, workers, scheduler)
        return

    require_new(out)
    ((footage, known),) = details.values()
    experiment = Experiment(
        fish=fish,
        subjects=known.subjects,
        camera=FileCamera(path=str(footage), fps=fps, realtime=realtime),
        tracking=Tracking(body_length_px=body_length_px, weights=str(weights) if weights else None),
    )
    plan = plan_replay(
        experiment,
        out,
        px_per_cm,
        arena_px,
        calibration,
        known.conditions,
        lambda frames, total: with_progress(frames, "Measuring the dots", total),
    )
    if not known.conditions:
        for name, text in plan.extra_files.items():
            print(f"The footage shows rotating dots. To correct these rows, edit {out / name}.\n\n{text}")
    run_with_status(plan._replace(headless=headless))


def _replay_many(
    details: dict[str, tuple[Path, "Details"]],
    options: Mapping[str, object],
    out: Path,
    workers: int | None,
    scheduler: str | None,
) -> None:
    from rig.analysis.pool import Pool
    from rig.cli.batch import make_sessions
    from rig.cli.info import print_summary
    from rig.supervision.batch import replay_one

    makers = {}
    for name, (footage, (who, conditions)) in details.items():
        own = {"group": who.group, "day": who.day, "trial": who.trial, "conditions": conditions}
        makers[name] = partial(replay_one, footage.absolute(), {**options, **own})
    for session in make_sessions(makers, out, Pool(workers, scheduler), "replayed"):
        print_summary(session)
        print(f"The session is in {session.folder}.\n")
