"""A session in a few numbers: is it whole, and did the rig keep up?"""

import msgspec
import numpy as np

from rig.bus.messages import FLAGGED_DOUBT, Encounter, Event, FrameFilmed, Network, Stimulus, Tracks
from rig.corrections.effects import correct_encounters
from rig.session.reader import Layer, Session


class Latency(msgspec.Struct):
    p50: float
    p99: float
    max: float


class Latencies(msgspec.Struct):
    frame_to_network: Latency | None
    frame_to_flip: Latency | None  # None without a projector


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
    manifest, why_incomplete = session.manifest, session.why_incomplete()
    seen = ~np.isnan(session.columns(Tracks, "positions")["positions"][..., 0])
    network = session.columns(Network, "arrival_ns", "sent_ns")
    busy_ns = network["sent_ns"][-1] - network["arrival_ns"][0] if len(network["sent_ns"]) else 0
    best = session.best()  # its own encounters would have to wait for a corrected network
    encounters = correct_encounters(best.uncorrected().messages(Encounter), best.log.corrections)
    timed, latencies = manifest.kind in ("live", "replay"), None
    if manifest.paced:
        latencies = Latencies(
            _latency(network["sent_ns"] - network["arrival_ns"]), _latency(_to_flip(session))
        )
    return Summary(
        kind=manifest.kind,
        complete=why_incomplete is None,
        why_incomplete=why_incomplete,
        fish=manifest.fish,
        unit=manifest.calibration.unit,
        frames=len(session.times),
        dropped_frames=len(session.times) - len(seen),
        unestimated_frames=len(seen) - len(network["sent_ns"]),
        video_frames=session.count(FrameFilmed),
        duration_s=round(session.duration_s, 3),
        seen_share=round(float(seen.mean()), 4) if seen.size else None,
        encounters=len(encounters),
        doubtful_encounters=sum(encounter.doubt >= FLAGGED_DOUBT for encounter in encounters),
        best_tracks=best.layer,
        corrections=len(best.log.corrections),
        processing_fps=round(float(len(network["sent_ns"]) / busy_ns * 1e9), 1)
        if busy_ns and timed
        else None,
        latency_ms=latencies,
        conditions=[span.condition for span in session.spans()],
        warnings=[event.text for event in session.messages(Event) if event.kind == "warning"],
    )


def _to_flip(session: Session) -> np.ndarray:
    """For each tracked frame, the wait from its arrival to the first flip that knew of it or a newer one."""
    flips = session.columns(Stimulus, "frame", "flip_ns")
    informed = np.not_equal(flips["frame"], np.array(None))
    known_frame, flip_ns = (flips[name][informed].astype(np.int64) for name in ("frame", "flip_ns"))
    tracks = session.columns(Tracks, "frame", "arrival_ns")
    first = np.searchsorted(known_frame, tracks["frame"])
    shown = first < len(flip_ns)
    return flip_ns[first[shown]] - tracks["arrival_ns"][shown]


def _latency(waits_ns: np.ndarray) -> Latency | None:
    return Latency(*np.percentile(waits_ns / 1e6, [50, 99, 100]).round(2).tolist()) if len(waits_ns) else None
