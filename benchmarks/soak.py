"""A 60-minute trial on the virtual tank at 60 fps, and then the commands that read it. Takes 70 minutes.

Given a folder, it keeps the session there. Given a number of minutes too, the trial lasts that long.
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from benchmarks.report import show
from benchmarks.running import reading_rows, shoalrig
from benchmarks.trial import Trial
from rig.bus.messages import FrameArrived, FrameFilmed, Network, Tracks
from rig.session.reader import Session
from rig.session.summary import summarise

EXPERIMENT = """
fish = 5
[protocol]
order = "latin_square"
repeats = {blocks}
conditions = [
    {{ label = "C", seconds = 36, pattern = "blank" }},
    {{ label = "S1", seconds = 36, speed_deg_s = 17.16 }},
    {{ label = "S2", seconds = 36, speed_deg_s = 34.32 }},
    {{ label = "S3", seconds = 36, speed_deg_s = 68.64 }},
    {{ label = "patch", seconds = 36, pattern = "patch", policy = "sensitive", goal_cm = [8, 8] }},
]
"""
BLOCK_MINUTES = 3
SAMPLE_S = 5.0
WARM_UP = 1 / 12  # of the trial

Rows = list[tuple[str, str, str]]


def _memory_rows(trial: Trial, seconds: float) -> Rows:
    """Without the pages of libraries, which Linux drops when it likes, and so could hide a leak."""
    processes, end = trial.processes(), time.perf_counter() + seconds - 2 * SAMPLE_S
    samples = []
    while time.perf_counter() < end:
        usages = (process.memory_info() for process in processes.values())
        samples.append([(usage.rss - usage.shared) / 1e6 for usage in usages])
        time.sleep(SAMPLE_S)
    warm, rows = np.array(samples[round(WARM_UP * len(samples)) :]), []
    for name, sizes in (("all processes", warm.sum(axis=1)), *zip(processes, warm.T, strict=True)):
        measured = f"{sizes[0]:.0f} MB, then {sizes[-1]:.0f} MB; range {np.ptp(sizes) / sizes[0]:.1%}"
        rows.append((f"Private memory of {name} after warm-up", measured, "within 5%"))
    return rows


def _frame_rows(session: Session) -> Rows:
    summary, arrived, tracked = summarise(session), session.count(FrameArrived), session.count(Tracks)
    with av.open(session.folder / "video.mkv") as video:
        pictures = sum(1 for packet in video.demux() if packet.size)
    counts = (
        f"{summary.frames} made, {arrived} arrived, {session.count(FrameFilmed)} filmed ({pictures} in the "
        f"file), {tracked} tracked, {session.count(Network)} estimated"
    )
    sizes = ", ".join(
        f"{file.name} {file.stat().st_size / 1e6:.0f} MB" for file in sorted(session.folder.iterdir())
    )
    return [
        ("Complete", f"{summary.why_incomplete or 'yes'}; warnings: {summary.warnings}", "yes"),
        ("Frames", counts, "all accounted for"),
        ("Dropped", f"{summary.dropped_frames} ({summary.dropped_frames / summary.frames:.3%})", "≤ 0.1%"),
        ("Frame to flip", str(summary.latency_ms and summary.latency_ms.frame_to_flip), ""),
        ("Files", sizes, ""),
    ]


def _latency_rows(session: Session) -> Rows:
    network, rows = session.columns(Network, "arrival_ns", "sent_ns"), []
    parts = np.array_split((network["sent_ns"] - network["arrival_ns"]) / 1e6, 10)
    for name, waits_ms in (("first", parts[0]), ("last", parts[-1])):
        measured = "{:.1f} and {:.1f} ms".format(*np.percentile(waits_ms, [50, 99]))
        rows.append((f"Frame to network in the {name} tenth, p50 and p99", measured, "no worse at the end"))
    return rows


def _machine_row(session: Session) -> tuple[str, str, str]:
    """Drawing the tank is the same work in every frame, so its delay shows how busy the machine was."""
    frames = session.columns(FrameArrived, "time_s", "arrival_ns")
    late_ms = frames["arrival_ns"] / 1e6 - frames["time_s"] * 1e3
    medians = (f"{np.median(part):.1f}" for part in np.array_split(late_ms - late_ms.min(), 10))
    return "Drawing the tank, p50 of each tenth above the quickest", f"{', '.join(medians)} ms", ""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        blocks = round(float(sys.argv[2]) if sys.argv[2:] else 60) // BLOCK_MINUTES
        with Trial(folder, EXPERIMENT.format(blocks=blocks)) as trial:
            trial.wait_for_networks(1)
            rows = _memory_rows(trial, blocks * BLOCK_MINUTES * 60)
            trial.process.wait()
        rows += _frame_rows(trial.session) + _latency_rows(trial.session) + [_machine_row(trial.session)]
        show("A long trial", [*rows, ("verify", shoalrig("verify", trial.folder).strip(), "all equal")])
        show("Reading it", reading_rows(trial.folder))


if __name__ == "__main__":
    main()
