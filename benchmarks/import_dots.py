"""How well `replay` recovers the dots from the picture alone: `python -m benchmarks.import_dots`.

Each case is filmed in the virtual tank, with its fish, lens, clutter and noise, and compressed as a session's
video is. The measurement gets no calibration.
"""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
import pygame

from benchmarks.report import DATA, show
from calibration import Calibration
from calibration.homography import transform
from rig.conditions.footage import measure_conditions, shows_dots
from rig.experiment.model import VirtualCamera
from rig.session.video import VideoWriter
from rig.virtual.tank import VirtualTank
from stimulus.dots import Dots, place_dots
from stimulus.painter import Painter
from stimulus.schedule import Schedule, Step
from stimulus.screen import grey_pixels
from tracker.sources.footage import open_footage

PROJECTOR_HZ = 60
STEP_S = 2.03  # so that changes fall anywhere between two measurements


class Case(NamedTuple):
    speeds: tuple[float | None, ...]  # signed; None is a blank
    dots: Dots = Dots()
    fps: float = 30.0
    fish: int = 5
    slant: float = 0.0  # how much narrower the far side of the picture is
    centre: tuple[float, float] = (20.0, 20.0)


CASES = {
    "the paper's dots": Case((None, 17.16, 68.64, 34.32, None), fps=60),
    "reversal, from still dots": Case((0, -34.32, 34.32)),
    "faint": Case((None, -17.16, -68.64), Dots(colour=(220, 220, 220))),
    "light on dark": Case((None, 34.32, None), Dots(colour=(230, 230, 230), background=(70, 70, 70))),
    "300 small dots": Case(
        (None, 17.16, 34.32), Dots(diameter_cm=0.4, count=300, rings_cm=(5, 8, 11, 13, 15, 17, 19))
    ),
    "8 large dots": Case((None, -34.32, None), Dots(diameter_cm=3, count=8, rings_cm=(14,))),
    "strong keystone": Case((None, 68.64, -17.16), slant=0.3),
    "off centre": Case((None, 34.32, None), Dots(rings_cm=(6, 9, 12)), centre=(14.0, 25.0)),
    "slow and fast": Case((5, None, 150), fps=60),
    "28 fps, out of step with the projector": Case((None, 68.64, 17.16), fps=28.07),
    "120 fps": Case((None, -34.32), fps=120),
    "30 fish, 15 fps": Case((None, 17.16, 34.32), fps=15, fish=30),
}


def film(case: Case, video: Path) -> tuple[list[Step], np.ndarray]:
    """The steps that were shown, and their centre in the picture."""
    steps = [
        Step(
            "",
            k * STEP_S,
            (k + 1) * STEP_S,
            case.centre,
            (speed or 1) > 0,
            abs(speed or 0),
            speed is not None,
        )
        for k, speed in enumerate(case.speeds)
    ]
    tank, schedule = VirtualTank(case.fish, VirtualCamera(seed=1)), Schedule(steps)
    assert tank.optics.projector_size
    painter, surface = Painter(case.dots, tank.optics), pygame.Surface(tank.optics.projector_size, depth=32)
    size = tank.optics.camera_size
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    inward = np.array([(1, 1), (-1, 0.5), (0, 0), (0, 0)], np.float32) * case.slant / 2
    slant = cv2.getPerspectiveTransform(corners * np.float32(size), (corners + inward) * np.float32(size))
    writer = VideoWriter(video, size, case.fps)
    for frame in range(round(schedule.end_s * case.fps)):
        _, field = schedule.at(int(frame / case.fps * PROJECTOR_HZ + 1e-6) / PROJECTOR_HZ)
        tank.swim(frame, frame / case.fps, field)
        painter.paint(surface, field)
        image = tank.camera.photograph(grey_pixels(surface), with_fish=True)
        writer.write(cv2.warpPerspective(image, slant, size) if case.slant else image, frame / case.fps)
    writer.close()
    return steps, transform(slant, tank.optics.tank_to_camera(np.array(case.centre)))


def project_onto(source: Path, video: Path) -> tuple[list[Step], np.ndarray]:
    """Real footage in flickering light, shaded by the paper's dots from the second step on."""
    footage, rng = open_footage(source), np.random.default_rng(0)
    size = next(footage.frames()).image.shape[::-1]
    centre, px_per_cm = np.array(size) / 2, min(size) / 40
    steps = [
        Step("", k * STEP_S, (k + 1) * STEP_S, (0, 0), k < 2, speed, k > 0)
        for k, speed in enumerate((0, 17.16, 34.32))
    ]
    schedule, writer = Schedule(steps), VideoWriter(video, size, footage.fps)
    for frame in takewhile(lambda frame: frame.time_s < schedule.end_s, footage.frames()):
        light, (_, field) = np.full(size[::-1], 255, np.uint8), schedule.at(frame.time_s)
        for dot in centre + px_per_cm * place_dots(Dots().arrange(), field) if field.visible else ():
            cv2.circle(
                light, np.round(16 * dot).astype(int).tolist(), round(8 * px_per_cm), 204, -1, cv2.LINE_AA, 4
            )
        writer.write(cv2.multiply(frame.image, light, scale=rng.uniform(0.96, 1) / 255), frame.time_s)
    writer.close()
    return steps, centre


def errors(shown: list[Step], centre_px: np.ndarray, video: Path) -> str:
    footage = open_footage(video)
    calibration = Calibration.overhead(next(footage.frames()).image.shape[::-1])
    measured = (
        measure_conditions(footage.frames(), footage.fps, calibration)
        if shows_dots(footage, calibration)
        else []
    )
    true, found = ([step for step in steps if step.speed_deg_s] for steps in (shown, measured))
    if [step.clockwise for step in true] != [step.clockwise for step in found]:
        return f"WRONG: {[(step.label, step.start_s) for step in measured]}"
    pairs = list(zip(true, found, strict=True))
    speed = max(abs(b.speed_deg_s / a.speed_deg_s - 1) for a, b in pairs)
    edge = max(max(abs(b.start_s - a.start_s), abs(b.end_s - a.end_s)) for a, b in pairs)
    centre = max(np.hypot(*(step.centre - centre_px)) for step in found)
    return f"speed {speed:.2%}, start and end {edge:.2f} s, centre {centre:.1f} px"


def rows(folder: Path) -> Iterator[tuple[str, str, str]]:
    for name, case in CASES.items():
        yield name, errors(*film(case, folder / f"{name}.mkv"), folder / f"{name}.mkv"), "2%, 0.2 s"
    for video in ("zebrafish-8/test_B.avi", "school-100/school.mp4"):
        footage = open_footage(DATA / video)
        calibration = Calibration.overhead(next(footage.frames()).image.shape[::-1])
        glimpsed, steps = (
            shows_dots(footage, calibration),
            measure_conditions(footage.frames(), footage.fps, calibration),
        )
        yield video, f"dots glimpsed: {glimpsed}; rows from a full search: {len(steps)}", "False; 0"
        dotted = folder / f"{Path(video).stem}.mkv"
        yield f"{video}, with dots drawn in", errors(*project_onto(DATA / video, dotted), dotted), "2%, 0.2 s"


def main() -> None:
    with TemporaryDirectory() as folder:
        show("The dots, from the picture alone (worst errors)", rows(Path(folder)))


if __name__ == "__main__":
    main()
