"""The commands that come before a trial."""

from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import ExperimentFile
from rig.errors import UserError


def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Made if need be.")] = Path()) -> None:
    """Write an experiment file with the paper's protocol, ready to run on the virtual tank."""
    file = folder / "experiment.toml"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as output:
            output.write(resources.files("rig.experiment").joinpath("template.toml").read_bytes())
    except OSError as error:
        raise UserError(f"{file} wasn't written: {error.strerror}.") from None
    print(f"Wrote {file}. Try it with:\n  shoalrig run {file}")


def devices() -> None:
    """List the cameras and displays, as an experiment file names them."""
    from stimulus.screen import list_displays
    from tracker.sources import opencv

    cameras = opencv.list_devices()
    with suppress(ImportError):
        from tracker.sources import basler

        cameras += basler.list_devices()
    displays = [f"display = {k}  ({w}×{h} at {hz} Hz)" for k, ((w, h), hz) in enumerate(list_displays())]
    print(
        "[camera]",
        *cameras,
        'kind = "virtual"',
        "",
        "[projector]",
        *displays or ["no display found"],
        sep="\n",
    )


def calibrate(
    file: Annotated[
        Path,
        typer.Argument(metavar="EXPERIMENT.toml", help="Or a video, or a folder of pictures, to click on."),
    ],
    click: Annotated[
        bool, typer.Option("--click", help="Open the console, to focus and to click the arena anew.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For footage. By default, NAME-calibration.json beside it."),
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Open no browser.")] = False,
) -> None:
    """Map camera, tank and projector onto each other. Fill the tank first, and leave the fish out.

    If the arena's outline isn't known yet, you click it in the console. For recorded footage, the result is a
    file for `shoalrig replay --calibration`.
    """
    from rich.console import Console

    from rig.console.address import at_terminal
    from rig.experiment.loading import load_experiment
    from rig.experiment.model import VirtualCamera
    from rig.preparation import calibrating, clicking
    from rig.preparation.workbench import open_workbench

    if ".toml" not in map(str.lower, file.suffixes):
        clicking.click_footage(
            file, out or file.absolute().parent / f"{file.stem}-calibration.json", headless
        )
        return
    if out:
        raise UserError("--out is for footage. An experiment's calibration goes beside its file.")
    experiment = load_experiment(file)
    known = experiment.tank.outline_px or isinstance(experiment.camera, VirtualCamera)
    if click or (not known and at_terminal()):
        clicking.click_rig(experiment, file, headless)
        return
    with Console().status("Calibrating"), open_workbench(experiment) as bench:
        for line in calibrating.calibrate(experiment, bench, file.parent):
            print(line)


def check(file: ExperimentFile) -> None:
    """Test the experiment file and the rig before fish go in. The exit status is 1 if a test fails."""
    from rich.console import Console

    from rig.experiment.geometry import calibration_for
    from rig.experiment.loading import load_experiment
    from rig.planning.trial import plan_trial
    from rig.preparation.checks import run_checks
    from rig.preparation.workbench import open_workbench
    from rig.stages.deciding import DecidingStage

    experiment = load_experiment(file)
    plan = plan_trial(experiment, calibration_for(experiment, file), Path(), headless=True)
    DecidingStage(experiment)  # loads the policies
    failures = 0
    with Console().status("Checking"), open_workbench(experiment) as bench:
        for name, measured, advice in run_checks(plan, bench, file.parent):
            print(
                f"{'FAIL' if advice else 'ok':<5}{name:<20}{measured}"
                + (f"\n     {advice}" if advice else "")
            )
            failures += advice is not None
    print(f"{failures} to fix before fish go in." if failures else "The rig is ready.")
    raise typer.Exit(1 if failures else 0)
