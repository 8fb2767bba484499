"""What takes a pass over every row of a recording. A finished session keeps it, so that `info` is quick."""

from contextlib import suppress

import msgspec
import numpy as np

from rig.bus.messages import RECORDED, Network, Stimulus, Tracks
from rig.session.reader import Session

TOTALS = "totals.json"


class Latency(msgspec.Struct):
    p50: float
    p99: float
    max: float


class Latencies(msgspec.Struct):
    frame_to_network: Latency | None
    frame_to_flip: Latency | None  # None without a projector


class Totals(msgspec.Struct):
    rows: dict[str, int]  # of each table, by which kept totals are known to be this recording's
    frames: int
    duration_s: float
    seen_share: float | None
    processing_fps: float | None
    latency_ms: Latencies | None
    conditions: list[str]


def totals_of(session: Session) -> Totals:
    rows = {kind.topic: session.count(kind) for kind in RECORDED}
    with suppress(OSError, ValueError, msgspec.DecodeError):
        kept = msgspec.json.decode((session.folder / TOTALS).read_bytes(), type=Totals)
        if session.layer == "live" and kept.rows == rows:
            return kept
    seen = ~np.isnan(session.columns(Tracks, "positions")["positions"][..., 0])
    network = session.columns(Network, "arrival_ns", "sent_ns")
    arrived, sent, latencies = network["arrival_ns"], network["sent_ns"], None
    busy_ns = sent[-1] - arrived[0] if len(sent) and session.manifest.kind in ("live", "replay") else 0
    if session.manifest.paced:
        latencies = Latencies(_latency(sent - arrived), _latency(_to_flip(session)))
    return Totals(
        rows=rows,
        frames=len(session.times),
        duration_s=round(session.duration_s, 3),
        seen_share=round(float(seen.mean()), 4) if seen.size else None,
        processing_fps=round(float(len(sent) / busy_ns * 1e9), 1) if busy_ns else None,
        latency_ms=latencies,
        conditions=[span.condition for span in session.spans()],
    )


def keep_totals(session: Session) -> None:
    with suppress(OSError):  # they can always be worked out again
        (session.folder / TOTALS).write_bytes(msgspec.json.encode(totals_of(session)))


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
