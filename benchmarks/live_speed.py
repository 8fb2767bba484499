"""Drops and latency of real-time trials on the virtual tank, with video recorded. Takes 5 minutes."""

import tempfile
import time
from pathlib import Path

import numpy as np

import rig
from benchmarks.report import show
from benchmarks.running import record, shoalrig
from rig.bus.messages import FrameArrived, Network
from rig.experiment.model import Experiment, VirtualCamera
from rig.preparation.measuring import projector_latencies_ms
from rig.preparation.workbench import open_workbench
from rig.virtual.optics import true_calibration


def _trial_rows(name: str, info: dict, targets: tuple[str, str, str]) -> list[tuple[str, str, str]]:
    network, flip = info["latency_ms"]["frame_to_network"], info["latency_ms"]["frame_to_flip"]
    dropped = f"{info['dropped_frames']} of {info['frames']} ({info['dropped_frames'] / info['frames']:.2%})"
    return [
        (f"{name}: frames dropped", f"{dropped}; {info['video_frames']} filmed", targets[0]),
        (
            f"{name}: frame to network, p50 and p99",
            f"{network['p50']:.1f} and {network['p99']:.1f} ms",
            targets[1],
        ),
        (f"{name}: frame to flip, p99", f"{flip['p99']:.1f} ms", targets[2]),
    ]


def _s_stim_by_condition(folder: Path) -> str:
    session = rig.open_session(folder)
    network, means = session.columns(Network, "time_s", "s_stim"), []
    for span in session.spans():
        during = (span.start_s <= network["time_s"]) & (network["time_s"] < span.end_s)
        means.append(f"{span.condition} {np.nanmean(network['s_stim'][during]):.1f}")
    return ", ".join(means) + " cm/s"


def _start_s(folder: Path) -> float:
    """From the command to the trial's first frame."""
    called_ns = time.perf_counter_ns()
    shoalrig("demo", "--headless", "--seconds", 1, "--out", folder)
    return (rig.open_session(folder).columns(FrameArrived)["arrival_ns"][0] - called_ns) / 1e9


def _latency_ms(planted_ms: float) -> float:
    with open_workbench(Experiment(fish=1, camera=VirtualCamera(display_delay_ms=planted_ms))) as bench:
        return float(np.median(projector_latencies_ms(bench, true_calibration())))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, file = Path(scratch), Path(scratch, "experiment.toml")
        record("demo", "--headless", "--seconds", 1, out=folder / "compiles")
        demo = record("demo", "--headless", out=folder / "demo")
        rows = _trial_rows("Demo", demo, ("under 1%", "p50 ≤ 8 ms", ""))
        rows.append(("Demo: mean S_stim", _s_stim_by_condition(folder / "demo"), "S3 well above C"))
        starts = sorted(_start_s(folder / f"start {k}") for k in range(5))
        rows.append(
            ("Demo: to the first frame, median and worst", f"{starts[2]:.2f} and {starts[4]:.2f} s", "3 s")
        )
        rows.append(("Demo: the whole command", f"{demo['wall_s']:.0f} s", "about 30 s"))

        shoalrig("init", folder)
        paper = record("run", file, "--headless", out=folder / "paper")
        rows += _trial_rows("The paper's protocol", paper, ("≤ 0.1%", "≤ 6 and ≤ 16.7 ms", "≤ 33 ms"))
        rows.append(
            ("The paper's protocol: verify", shoalrig("verify", folder / "paper").strip(), "all equal")
        )
        file.write_text(
            file.read_text().replace("fish = 5", "fish = 12").replace("seconds = 40", "seconds = 15")
        )
        rows += _trial_rows(
            "12 fish, 60 s", record("run", file, "--headless", out=folder / "12"), ("≤ 1%", "", "")
        )
    for planted in (0, 70):
        rows.append(
            (f"Display delay of {planted} ms, measured", f"{_latency_ms(planted):.0f} ms", "within 16.7 ms")
        )
    show("Live trials", rows)


if __name__ == "__main__":
    main()
