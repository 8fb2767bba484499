"""`shoalrig analyze`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import Scheduler, Workers
from rig.errors import UserError


def analyze(
    sessions: Annotated[
        list[Path], typer.Argument(metavar="SESSION...", help="Sessions, or folders that hold some.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the report goes. None is ever written over.")
    ],
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Change a setting, such as window_s=2, preset=kawashima2023 or control=C.",
        ),
    ] = None,
    subjects: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE.csv", help="A row for each session's folder: file, group, day and trial."
        ),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Refit saved sessions, and write a report with both papers' figures, statistics and tidy tables."""
    from rig.analysis.pool import Pool
    from rig.analysis.settings import Settings
    from rig.analysis.study import analyse_study
    from rig.report.cautions import recording_faults
    from rig.report.findings import findings
    from rig.report.writing import prepare_report, write_report

    settings = Settings.of(dict(map(_parse_change, changes or [])))
    prepare_report(out)
    study = analyse_study(sessions, settings, Pool(workers, scheduler), subjects)
    page = write_report(study, out, workers=workers)
    for cohort in study.cohorts:
        print(*findings(cohort), sep="\n", end="\n\n")
        for fault in recording_faults(cohort):
            print(fault, file=sys.stderr)
    for name, why in study.left_out.items():
        print(f"Left out {name}: {why}", file=sys.stderr)
    print(f"The report is {page}, with its tables and figures beside it.")


def _parse_change(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set takes NAME=VALUE, such as window_s=2, not {text!r}.")
    return name.strip(), value.strip()
