"""Replay against stock YOLO11n tracking, side by side, and how its time grows. Takes 3 minutes."""

import os
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import scenes
from benchmarks.report import DATA, show
from benchmarks.running import record
from benchmarks.scoring import track
from rig.session.video import VideoWriter
from rig.virtual.school import School

PEER_FRAMES = 150
ROUNDS = 3


def stock_yolo_fps() -> float:
    """On every core, without its start-up. Untrained weights find nothing, which only flatters the peer."""
    import tracker.training  # noqa: F401 (keeps Ultralytics off the network)

    # isort: split
    import torch
    from ultralytics import YOLO

    results = YOLO("yolo11n.yaml").track(
        scenes.ZEBRAFISH, imgsz=640, stream=True, verbose=False, tracker="bytetrack.yaml"
    )
    for _ in islice(results, 10):
        torch.set_num_threads(os.cpu_count() or 1)  # Ultralytics leaves one core idle
    start = time.perf_counter()
    return sum(1 for _ in islice(results, PEER_FRAMES)) / (time.perf_counter() - start)


def drawn_school(fish: int, size: tuple[int, int], length: float) -> scenes.Scene:
    school, paths = School(fish, seed=fish, size_cm=3 * (size[1] - length) / length), []
    for _ in range(300):
        school.step(1 / 30, np.zeros((fish, 2)))
        paths.append((school.positions / 3 + 0.5) * length)
    return scenes.drawn(np.array(paths), 30, length, fish, size)


def film(scene: scenes.Scene, file: Path) -> Path:
    with closing(VideoWriter(file, scene.calibration.camera_size, 30)) as video:
        for frame, _ in scene.frames:
            video.write(frame.image, frame.time_s)
    return file


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, rounds = Path(scratch), []
        for number in range(ROUNDS):
            info = record("replay", scenes.ZEBRAFISH, "--fish", 8, out=folder / str(number))
            rounds.append((info["processing_fps"], stock_yolo_fps(), info["wall_s"]))
        ours, peer, wall_s = np.median(rounds, axis=0)
        rows = [
            ("test_B.avi: replay, whole pipeline", f"{ours:.0f} fps", ""),
            ("test_B.avi: stock YOLO11n tracking", f"{peer:.1f} fps", ""),
            ("Ratio", f"{ours / peer:.1f}×", "≥ 15×"),
            ("test_B.avi: the whole command, start-up and second pass included", f"{wall_s:.1f} s", ""),
        ]
        for fish, size in ((5, (1920, 1080)), (12, (1920, 1080)), (30, (1920, 1080)), (5, (3840, 2160))):
            name = f"{fish} drawn fish, {size[0]}×{size[1]}"
            step_ms = 1000 * track(drawn_school(fish, size, 60)).seconds.mean()
            video = film(drawn_school(fish, size, 60), folder / f"{fish}-{size[0]}.mkv")
            info = record("replay", video, "--fish", fish, out=folder / name)
            rows.append(
                (name, f"replay {info['processing_fps']:.0f} fps; tracker {step_ms:.1f} ms on one core", "")
            )
        info = record("replay", DATA / "school-100" / "school.mp4", "--fish", 100, out=folder / "100")
        rows.append(
            (
                "school-100, 1024×1024",
                f"replay {info['processing_fps']:.0f} fps; {info['seen_share']:.1%} seen",
                "",
            )
        )
    show("Replay", rows)


if __name__ == "__main__":
    main()
