"""The commands that run a trial."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import DatedSession, Headless, between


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
    from rig.cli.status import run_with_status
    from rig.processes.trial_plan import plan_demo

    plan = plan_demo(seconds, headless, out or Path("sessions", f"demo-{datetime.now():%Y%m%d-%H%M%S}"))
    run_with_status(plan, round(seconds * plan.fps))
