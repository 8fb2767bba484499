"""`shoalrig repair`, and the second pass with which every run ends."""

from pathlib import Path

from rig.cli.info import print_summary
from rig.cli.options import SessionFolder
from rig.errors import UserError


def repair(folder: SessionFolder) -> None:
    """Run the second pass that Ctrl-C, a kill or a power cut prevented. What was recorded stays as it is."""
    from rig.bus.messages import Tracks
    from rig.session.reader import open_session
    from rig.session.totals import keep_totals
    from rig.session.writer import seal

    session = open_session(folder)
    best = session.best()
    if best.uncorrected().layer == "repaired":
        print(f"{folder} has had its second pass.")
        return
    if best.layer == "corrected":
        raise UserError(f"{folder} has corrections to its live tracks. Undo them in `shoalrig review` first.")
    if not (session.count(Tracks) and "body_length_px" in session.manifest.found):
        raise UserError(f"{folder} holds no tracks from shoalrig's tracker, so there is nothing to repair.")
    seal(folder)
    second_pass(folder)
    keep_totals(session := open_session(folder))
    print_summary(session)


def second_pass(folder: Path) -> None:
    from rig.bus.messages import Tracks
    from rig.progress import work_through
    from rig.session.reader import open_session
    from rig.stages.repairing import write_repaired

    session = open_session(folder)
    if frames := session.count(Tracks):
        work_through(write_repaired(session), "Second pass", frames)
