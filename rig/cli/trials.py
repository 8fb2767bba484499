"""The commands that run a trial."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import DatedSession, ExperimentFile, Headless, between


def demo(
    headless: Headless = False,
    seconds: Annotated[
        float, typer.Option(metavar="S", callback=between(1, 86_400), help="Shared by the four conditions.")
    ] = 28.0,
    out: DatedSession = None,
) -> None:
    """Run a short trial on the virtual tank. It needs no hardware.

    Five simulated fish see a control (C) and dots at three speeds (S1 to S3). The tracker gets only the
    virtual camera's pixels, and the session is recorded as a real one is.
    """
    from rig.cli.running import run_with_status
    from rig.experiment.model import Experiment
    from rig.planning.trial import plan_trial
    from rig.virtual.optics import true_calibration
    from stimulus.protocol import Protocol, paper_conditions

    experiment = Experiment(fish=5, protocol=Protocol(conditions=paper_conditions(seconds / 4)))
    plan = plan_trial(experiment, true_calibration(), out or _dated(Path(), "demo"), headless)
    run_with_status(plan)
    print("  shoalrig init my-experiment")


def run(
    file: ExperimentFile,
    headless: Headless = False,
    out: DatedSession = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Show the tracked fish in the console, and wait there for Start.")
    ] = False,
) -> None:
    """Run the experiment's next trial, and record it.

    Use the console, or press Enter and type a note, `pause`, `resume` or `stop`. Only a trial that reaches
    its end moves the Latin square on.
    """
    from rig.cli.running import run_with_status
    from rig.experiment.geometry import calibration_for
    from rig.experiment.ledger import Ledger
    from rig.experiment.loading import load_experiment
    from rig.planning.trial import plan_trial

    experiment = load_experiment(file)
    calibration = calibration_for(experiment, file)
    ledger = Ledger(file, rehearsal=headless or not experiment.hardware)
    trial = ledger.next_trial(experiment)
    assert trial.protocol
    plan = plan_trial(trial, calibration, out or _dated(file.parent, file.stem), headless)
    seconds = trial.protocol.schedule(calibration.arena.centre).end_s
    print(
        f"Trial {trial.subjects.trial}, {seconds:g} s: "
        f"{', '.join(c.label for c in trial.protocol.sequence())}"
    )
    if wait:
        print("It waits for Start in the console, or for you to type `start` here.")
    run_with_status(plan, keyboard=True, hold=wait, completed=lambda: ledger.add(trial, plan.folder))


def _dated(folder: Path, name: str) -> Path:
    return folder / "sessions" / f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
