"""`shoalrig info`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.options import SessionFolder

if TYPE_CHECKING:
    from rig.session.reader import Session


def info(
    folder: SessionFolder,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Say whether a session is whole, and whether the rig kept up."""
    import msgspec

    from rig.session.reader import open_session
    from rig.session.summary import summarise

    session = open_session(folder)
    if json:
        print(msgspec.json.format(msgspec.json.encode(summarise(session))).decode())
    else:
        print_summary(session)


def print_summary(session: "Session") -> None:
    from rig.session.summary import summarise

    summary = summarise(session)
    seen = f", seen {summary.seen_share:.1%} of the time" if summary.seen_share is not None else ""
    rows = [
        (
            "Session",
            f"{summary.kind}, "
            + ("complete" if summary.complete else f"INCOMPLETE. {summary.why_incomplete}"),
        ),
        ("Fish", f"{summary.fish}{seen}"),
        ("Frames", f"{summary.frames} in {summary.duration_s:.1f} s, {summary.dropped_frames} dropped"),
        ("Unit", "cm" if summary.unit == "cm" else "pixels (no scale was given)"),
    ]
    if summary.unestimated_frames:
        rows.append(("Network", f"none was estimated live for {summary.unestimated_frames} tracked frames"))
    if summary.kind in ("live", "replay") and summary.best_tracks == "live" and summary.seen_share:
        rows.append(("Tracks", "have had no second pass; `shoalrig repair` runs it"))
    if summary.encounters:
        doubtful = f"{summary.doubtful_encounters} of {summary.encounters} close encounters"
        rows.append(("Identities", f"in doubt after {doubtful}, in the {summary.best_tracks} tracks"))
    if summary.corrections:
        rows.append(("Reviewed", f"corrections in force: {summary.corrections}"))
    if summary.conditions:
        rows.append(("Conditions", ", ".join(summary.conditions)))
    if summary.processing_fps:
        rows.append(("Speed", f"{summary.processing_fps:.1f} frames a second"))
    if waits := summary.latency_ms:
        for end, wait in (("network", waits.frame_to_network), ("flip", waits.frame_to_flip)):
            if wait:
                rows.append(
                    (
                        "Latency",
                        f"frame to {end}: p50 {wait.p50:.1f}, p99 {wait.p99:.1f}, max {wait.max:.1f} ms",
                    )
                )
    for name, text in (*rows, *(("Warning", warning) for warning in summary.warnings)):
        print(f"{name:<11}{text}")
