"""`shoalrig check`: what could spoil a trial, measured while the tank is still empty."""

import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from calibration import Calibration
from calibration.fitting import FEWEST_SPOTS, errors_mm, on_the_floor
from calibration.spots import locate_spots
from rig.experiment.cameras import rate_complaint
from rig.planning.plan import Plan
from rig.preparation.calibrating import LIT, REFERENCE
from rig.preparation.measuring import camera_shift_px, flicker, projector_latencies_ms, time_tracking
from rig.preparation.workbench import Workbench
from rig.session.space import free_bytes
from rig.session.video import VideoWriter
from tracker.sources.pictures import read_picture

MOVED_MM = 2.0
MOST_FLICKER = 0.015
SLOWEST_LATENCY_MS = 100.0


class Finding(NamedTuple):
    name: str
    measured: str
    advice: str | None  # what to do, if the check failed


def run_checks(plan: Plan, bench: Workbench, folder: Path) -> Iterator[Finding]:
    photo = bench.photograph(LIT)
    plan.calibration.require_size(photo.shape)
    yield _camera_rate(plan, bench)
    yield _disk_space(plan, bench, folder)
    if (folder / REFERENCE).exists():
        yield _camera_moved(plan.calibration, photo, folder / REFERENCE)
    if bench.screen:
        yield _flips(plan, bench, bench.screen.period_s, bench.screen.vsync)
        yield _flicker(plan, bench, bench.screen.period_s)
        yield _projector_moved(plan.calibration, bench, bench.screen.surface.get_size())
        yield _latency(plan.calibration, bench)
    else:
        yield Finding("Projector", "no display is named", "Set `display` under [projector], and calibrate.")
    yield _tracking_speed(plan, photo)


def _camera_rate(plan: Plan, bench: Workbench) -> Finding:
    frames = [
        (frame.number, frame.time_s) for frame, _ in islice(bench.frames(), max(round(2 * plan.fps), 5))
    ]
    (first, start_s), (last, end_s) = frames[0], frames[-1]
    fps, lost = (len(frames) - 1) / (end_s - start_s), last - first + 1 - len(frames)
    advice = rate_complaint(fps, plan.fps)
    if not advice and lost > 0.02 * len(frames):
        advice = (
            "The camera loses frames. Close other programs, and give it a USB port or network card of "
            "its own."
        )
    return Finding("Camera rate", f"{fps:.1f} frames a second, {lost} lost", advice)


def _disk_space(plan: Plan, bench: Workbench, folder: Path) -> Finding:
    assert plan.frames
    sample = [frame.image for frame, _ in islice(bench.frames(), 30)]
    with tempfile.TemporaryDirectory() as scratch:
        video = VideoWriter(file := Path(scratch, "sample.mkv"), plan.calibration.camera_size, plan.fps)
        for number, image in enumerate(sample):
            video.write(image, number / plan.fps)
        video.close()
        # Fish and moving dots add to the empty tank's video.
        frame_bytes = 2 * file.stat().st_size / len(sample) + 5000
    needed = (frame_bytes * plan.frames + plan.table_bytes) / 1e9
    free = free_bytes(folder) / 1e9
    advice = "Free some space, or record to another disk with --out." if free < needed + 0.5 else None
    return Finding("Disk space", f"a trial needs up to {needed:.2f} GB, and {free:.0f} GB are free", advice)


def _camera_moved(calibration: Calibration, photo: np.ndarray, reference_file: Path) -> Finding:
    reference = read_picture(reference_file)
    wall = calibration.tank_to_camera(calibration.arena.outline())
    shift = None if reference is None else camera_shift_px(reference, photo, wall)
    advice = "The camera or the tank has moved. Enter the new outline_px, and calibrate again."
    if shift is None:
        return Finding("Camera position", "the picture isn't the one that was calibrated", advice)
    moved = (
        10
        * np.linalg.norm(calibration.camera_to_tank(wall + shift) - calibration.arena.outline(), axis=1).max()
    )
    return Finding(
        "Camera position", f"{moved:.1f} mm from its calibration", advice if moved > MOVED_MM else None
    )


def _projector_moved(calibration: Calibration, bench: Workbench, size: tuple[int, int]) -> Finding:
    advice = "The projector or the camera has moved, or the water level has changed. Calibrate again."
    if size != calibration.projector_size:
        return Finding(
            "Projector position", "its resolution has changed", "Set the old one, or calibrate again."
        )
    spots = on_the_floor(locate_spots(size, bench.photograph), calibration)
    if len(spots.camera_px) < FEWEST_SPOTS:
        return Finding("Projector position", "the camera can't see it", "Switch it on, and check `display`.")
    error = float(np.sqrt(np.mean(errors_mm(calibration, spots) ** 2)))
    return Finding(
        "Projector position", f"dots land within {error:.1f} mm RMS", advice if error > MOVED_MM else None
    )


def _flips(plan: Plan, bench: Workbench, period_s: float, vsync: bool) -> Finding:
    intervals = np.diff([bench.flip() for _ in range(120)]) / 1e6
    late = float(np.mean(intervals > 1500 * period_s))
    advice = None
    if plan.experiment.hardware and not vsync:
        advice = (
            "Flips don't follow the display's refresh, so dots will tear. Turn on vsync in the graphics "
            "driver."
        )
    elif late > 0.02:
        advice = "Pictures come late. Close other programs, and turn off the desktop's effects."
    return Finding("Flip intervals", f"{np.median(intervals):.2f} ms, {late:.0%} late", advice)


def _flicker(plan: Plan, bench: Workbench, period_s: float) -> Finding:
    depth = flicker(bench, plan.calibration, LIT, round(3 * plan.fps))
    advice = (
        f"Exposures must span whole colour cycles. Set exposure_ms = {500 * period_s:.2f} under [camera], or "
        f"{1000 * period_s:.2f} if that isn't enough. Turn off the camera's automatic gain."
    )
    return Finding("Flicker", f"{depth:.1%} of the brightness", advice if depth > MOST_FLICKER else None)


def _latency(calibration: Calibration, bench: Workbench) -> Finding:
    latencies = projector_latencies_ms(bench, calibration)
    if not latencies:
        return Finding(
            "Latency", "the camera can't see the patch", "Switch the projector on, and check `display`."
        )
    typical = float(np.median(latencies))
    advice = (
        "Put the projector in its game mode, and turn off its keystone correction and frame interpolation."
    )
    measured = f"{typical:.0f} ms from flip to camera frame ({min(latencies):.0f} to {max(latencies):.0f})"
    return Finding("Latency", measured, advice if typical > SLOWEST_LATENCY_MS else None)


def _tracking_speed(plan: Plan, photo: np.ndarray) -> Finding:
    seconds = time_tracking(plan.experiment, plan.calibration, photo)
    advice = "Frames would be dropped. Lower fps, or use fewer fish or a faster computer."
    measured = f"{1000 * seconds:.1f} of the {1000 / plan.fps:.1f} ms that a frame lasts"
    return Finding("Tracking speed", measured, advice if seconds > 0.7 / plan.fps else None)
