"""A session in a few numbers: is it whole, and did the rig keep up?"""

import msgspec

from rig.bus.messages import FLAGGED_DOUBT, Encounter, Event, FrameFilmed, Network, Tracks
from rig.corrections.effects import correct_encounters
from rig.session.reader import Layer, Session
from rig.session.totals import Latencies, totals_of


class Summary(msgspec.Struct, kw_only=True):
    kind: str
    complete: bool
    why_incomplete: str | None
    fish: int
    unit: str
    frames: int  # that the source made, dropped ones too
    dropped_frames: int  # that were not tracked
    unestimated_frames: int  # that were tracked while the estimator was down
    video_frames: int
    duration_s: float
    seen_share: float | None  # of the fish in the tracked frames
    encounters: int
    doubtful_encounters: int  # that may have swapped two identities, in the best tracks
    best_tracks: Layer
    corrections: int  # in force
    processing_fps: float | None
    latency_ms: Latencies | None  # None unless the frames came in real time
    conditions: list[str]
    warnings: list[str]


def summarise(session: Session) -> Summary:
    manifest, why_incomplete, totals = session.manifest, session.why_incomplete(), totals_of(session)
    best = session.best()  # its own encounters would have to wait for a corrected network
    encounters = correct_encounters(best.uncorrected().messages(Encounter), best.log.corrections)
    return Summary(
        kind=manifest.kind,
        complete=why_incomplete is None,
        why_incomplete=why_incomplete,
        fish=manifest.fish,
        unit=manifest.calibration.unit,
        frames=totals.frames,
        dropped_frames=totals.frames - session.count(Tracks),
        unestimated_frames=session.count(Tracks) - session.count(Network),
        video_frames=session.count(FrameFilmed),
        duration_s=totals.duration_s,
        seen_share=totals.seen_share,
        encounters=len(encounters),
        doubtful_encounters=sum(encounter.doubt >= FLAGGED_DOUBT for encounter in encounters),
        best_tracks=best.layer,
        corrections=len(best.log.corrections),
        processing_fps=totals.processing_fps,
        latency_ms=totals.latency_ms,
        conditions=totals.conditions,
        warnings=[event.text for event in session.messages(Event) if event.kind == "warning"],
    )
