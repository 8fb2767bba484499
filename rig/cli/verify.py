"""`shoalrig verify`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.options import SessionFolder

if TYPE_CHECKING:
    from rig.experiment.model import Experiment
    from rig.session.reader import Session


def verify(
    folder: SessionFolder,
    trust_policy: Annotated[
        bool, typer.Option("--trust-policy", help="Run the copy of a user's policy that the session holds.")
    ] = False,
) -> None:
    """Recompute a session's indices and decisions from its tracks, and compare them with the recorded ones.

    The exit status is 1 if any differ.
    """
    from rig.bus.messages import Decision, Network
    from rig.errors import UserError
    from rig.experiment.model import Experiment
    from rig.progress import work_through
    from rig.session.reader import open_session
    from rig.stages.verification import Verification

    session = open_session(folder)
    if not session.count(Network):
        raise UserError(f"{folder} holds no networks, so there is nothing to verify.")
    experiment = session.manifest.settings(Experiment)
    runnable = _with_policies(experiment, session, trust_policy)
    verification = Verification(session, runnable or experiment, decisions=runnable is not None)
    work_through(verification.steps(), "Recomputing", session.count(Network))
    for name, tally in (
        ("Networks and indices", verification.networks),
        ("Decisions", verification.decisions),
    ):
        if tally.differing:
            print(f"{name}: {tally.differing} of {tally.checked} DIFFER, first {tally.first}.")
        elif tally.checked:
            print(f"{name}: all {tally.checked} equal those recorded (largest difference {tally.largest:g}).")
    if runnable is None and session.count(Decision):
        print(
            "Decisions: NOT checked, as that would run the session's policy-*.py. Read it, then add "
            "--trust-policy."
        )
    if verification.networks.differing or verification.decisions.differing:
        raise typer.Exit(1)


def _with_policies(experiment: "Experiment", session: "Session", trust_copies: bool) -> "Experiment | None":
    """The experiment with policies that are safe to run, or None. A session may come from anyone.

    Unasked, only the user's own file is run: it lies outside the session, and is unchanged since the trial.
    """
    from msgspec.structs import replace

    from rig.session.manifest import policy_copy

    if experiment.protocol is None:
        return experiment
    conditions = list(experiment.protocol.conditions)
    for number, condition in enumerate(conditions):
        if condition.own_policy:
            (original, name), copy = condition.own_policy, session.folder / policy_copy(number)
            outside = original.is_absolute() and not original.resolve().is_relative_to(
                session.folder.resolve()
            )
            if trust_copies:
                conditions[number] = replace(condition, policy=f"{copy}:{name}")
            elif not (outside and original.is_file() and copy.is_file()) or original.read_text(
                "utf-8-sig", "replace"
            ) != copy.read_text("utf-8", "replace"):
                return None
    return replace(experiment, protocol=replace(experiment.protocol, conditions=tuple(conditions)))
