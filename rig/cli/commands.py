"""The list of commands. Each imports what it needs when it runs, so that `--help` is quick."""

import typer

from rig.cli.analyze import analyze
from rig.cli.export import export
from rig.cli.importing import import_tracks
from rig.cli.info import info
from rig.cli.preparation import calibrate, check, devices, init
from rig.cli.repair import repair
from rig.cli.replay import replay
from rig.cli.review import review
from rig.cli.train import train
from rig.cli.trials import demo, run
from rig.cli.verify import verify

app = typer.Typer(
    help="Closed-loop experiments on fish schools: track, estimate who influences whom, project, record.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (
    demo,
    init,
    devices,
    calibrate,
    check,
    run,
    replay,
    info,
    repair,
    review,
    analyze,
    verify,
    export,
    train,
):
    app.command()(command)
app.command("import")(import_tracks)
