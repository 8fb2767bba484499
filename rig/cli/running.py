"""Takes a plan through its run and its second pass, at the terminal."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO, cast

from rich.console import Console
from rich.live import Live

from rig.cli.info import print_summary
from rig.cli.keyboard import HINT, listen_to_keyboard
from rig.cli.repair import second_pass
from rig.cli.status import Status
from rig.errors import RigFailure, UserError
from rig.files import require_new
from rig.planning.plan import Plan
from rig.processes.orders import Orders
from rig.session.manifest import MANIFEST
from rig.session.reader import open_session
from rig.session.totals import keep_totals
from rig.supervision import supervisor


def run_with_status(
    plan: Plan, keyboard: bool = False, hold: bool = False, completed: Callable[[], None] = lambda: None
) -> None:
    """`completed` is called as soon as the run has reached its end, whatever becomes of its second pass."""
    require_new(plan.folder)
    try:
        try:
            _run(plan, keyboard, hold)
            if open_session(plan.folder).why_incomplete() is None:
                completed()
        except (UserError, RigFailure):
            with suppress(UserError):  # the cause of the failure is what the operator must hear of
                second_pass(plan.folder)
            raise
        second_pass(plan.folder)
    finally:
        if (plan.folder / MANIFEST).exists():
            keep_totals(session := open_session(plan.folder))
            print_summary(session)
            _say_what_next(plan)


def _run(plan: Plan, keyboard: bool, hold: bool) -> None:
    with Live(
        console=Console(file=cast(TextIO, Unfailing(sys.stderr))),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as live:
        orders = listen_to_keyboard(live) if keyboard else Orders()
        supervisor.run(plan, Status(live, plan.frames, HINT if keyboard else "").watch, orders, hold)


def _say_what_next(plan: Plan) -> None:
    folder = f'"{plan.folder}"' if " " in str(plan.folder) else plan.folder
    print(f"\nThe session is in {plan.folder}. Next:")
    print(f"  shoalrig review {folder}")
    print(f"  shoalrig analyze {folder} --out report")
    print(f"  shoalrig export {folder} --out tables")
    print(f"  shoalrig verify {folder}")


class Unfailing:
    """A stream whose reader may go away, as when a terminal is closed, without ending the trial."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
