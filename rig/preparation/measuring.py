"""The measurements behind the checks."""

import time
from itertools import islice

import cv2
import numpy as np
from msgspec.structs import replace

from calibration import Calibration
from rig.experiment.model import Experiment
from rig.preparation.workbench import Workbench
from rig.stages.tracking import TrackingStage
from tracker.drawn_fish import paint_fish, random_look, spine
from tracker.sources import Frame

PATCH_CM = 4.0
FISH_CM = 3.0


def camera_shift_px(reference: np.ndarray, photo: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """How far `points` of the reference have moved in the photo. None if the two can't be matched."""
    if reference.shape != photo.shape:
        return None
    before, after = (cv2.pyrDown(image).astype(np.float32) for image in (reference, photo))
    (x, y), _ = cv2.phaseCorrelate(before, after)
    start, until = np.array([[1, 0, x], [0, 1, y]], np.float32), (cv2.TERM_CRITERIA_COUNT, 25, 0.0)
    try:
        likeness, warp = cv2.findTransformECC(before, after, start, cv2.MOTION_AFFINE, until)
    except cv2.error:  # it raises when it finds no likeness at all
        return None
    return points @ warp[:, :2].T + 2 * warp[:, 2] - points if likeness > 0.8 else None


def flicker(bench: Workbench, calibration: Calibration, level: int, frames: int) -> float:
    """A steady picture's relative SD over time, band by band, as a rolling shutter makes bands of it."""
    outline = calibration.tank_to_camera(calibration.arena.outline())
    (left, top), (right, bottom) = np.percentile(outline, [25, 75], axis=0).clip(0).astype(int)
    bench.photograph(level)
    bands = np.array(
        [
            cv2.resize(
                frame.image[top:bottom:2, left:right:8].astype(np.float32),
                (1, 16),
                interpolation=cv2.INTER_AREA,
            )
            for frame, _ in islice(bench.frames(), frames)
        ]
    )
    return float(np.median(bands.std(axis=0) / np.maximum(bands.mean(axis=0), 1)))


def projector_latencies_ms(bench: Workbench, calibration: Calibration) -> list[float]:
    """From the flip that switches a patch on or off to the arrival of the first frame that shows it."""
    assert bench.screen
    width, height = bench.screen.surface.get_size()
    corners = calibration.arena.centre + PATCH_CM / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    patch = np.zeros((height, width), np.uint8)
    cv2.fillConvexPoly(patch, calibration.tank_to_projector(corners).astype(np.int32), 255)
    x, y = calibration.tank_to_camera(np.array(calibration.arena.centre)).astype(int)

    def brightness(image: np.ndarray) -> float:
        return float(image[y - 5 : y + 6, x - 5 : x + 6].mean())

    bright, dark = brightness(bench.photograph(patch)), brightness(bench.photograph(0))
    latencies: list[float] = []
    for switch in range(12 if bright - dark > 15 else 0):
        on = switch % 2 == 0
        time.sleep(0.04 + 0.0043 * switch)  # meets the camera at another point of its cycle each time
        flip_ns = bench.show(patch if on else 0)
        for frame, arrival_ns in bench.frames(since_ns=flip_ns):
            if arrival_ns - flip_ns > 1e9:
                return []
            if (brightness(frame.image) > (bright + dark) / 2) == on:
                latencies.append((arrival_ns - flip_ns) / 1e6)
                break
    return latencies


def time_tracking(experiment: Experiment, calibration: Calibration, photo: np.ndarray) -> float:
    """Seconds a frame, with drawn fish spread over the picture of the empty tank."""
    rng, arena, image = np.random.default_rng(0), calibration.arena, photo.copy()
    turns = np.arange(experiment.fish)
    spiral = np.sqrt((turns + 0.5) / experiment.fish) * 0.4 * min(arena.size) * np.exp(2.4j * turns)
    centres = calibration.tank_to_camera(arena.centre + np.column_stack([spiral.real, spiral.imag]))
    ends = calibration.tank_to_camera(arena.centre + np.array([[0, 0], [FISH_CM, 0]]))
    length = experiment.tracking.body_length_px or max(float(np.hypot(*(ends[1] - ends[0]))), 15.0)
    for x, y in centres:
        floor = float(np.median(photo[::8, ::8]))
        joints = spine(x, y, rng.uniform(0, 7), length, 0.0, 0.0)
        paint_fish(image, joints, random_look(rng), floor, -floor / 2 if floor > 60 else 80.0, 2.0)
    sized = replace(experiment, tracking=replace(experiment.tracking, body_length_px=length))
    stage, seconds = TrackingStage(sized, calibration, [image]), []
    for number in range(60):
        start = time.perf_counter()
        stage.step(Frame(number, number / 60, image), 0)
        seconds.append(time.perf_counter() - start)
    return float(np.mean(seconds))
