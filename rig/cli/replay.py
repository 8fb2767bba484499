"""`shoalrig replay`."""

from pathlib import Path
from typing import Annotated

import typer

from rig import limits
from rig.cli.options import Fps, NewSession, PxPerCm, between, parse_arena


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
) -> None:
    """Track recorded footage and estimate its network, as fast as possible and dropping no frame."""
    from rig.cli.status import run_with_status
    from rig.experiment.model import Experiment, FileCamera, Tracking
    from rig.processes.replay_plan import plan_replay

    experiment = Experiment(
        fish=fish,
        camera=FileCamera(path=str(footage), fps=fps, realtime=realtime),
        tracking=Tracking(body_length_px=body_length_px, weights=str(weights) if weights else None),
    )
    run_with_status(
        *plan_replay(experiment, out, px_per_cm, parse_arena(arena) if arena else None, calibration)
    )
