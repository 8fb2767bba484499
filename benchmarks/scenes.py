"""Footage with known fish, for scoring the tracker."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pygame
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from benchmarks.report import DATA
from calibration import Calibration
from rig.experiment.model import VirtualCamera
from rig.virtual.tank import VirtualTank
from stimulus.dots import Dots, place_dots
from stimulus.fields import Rotation
from stimulus.painter import Painter
from stimulus.screen import grey_pixels
from tracker.drawn_fish import kindred_looks, paint_fish, spine
from tracker.sources import Frame
from tracker.sources.footage import open_footage

ZEBRAFISH = DATA / "zebrafish-8" / "test_B.avi"
ZEBRAFISH_PX = 58.0
S3_DEG_S = 68.64


class Scene(NamedTuple):
    frames: Iterator[tuple[Frame, np.ndarray]]  # each with the true positions (fish, 2)
    calibration: Calibration
    fish: int
    body_length: float


def zebrafish_reference() -> np.ndarray:
    table = np.genfromtxt(ZEBRAFISH.with_name("test_B_reference.csv"), delimiter=",", skip_header=1)
    return table[:, 1:].reshape(-1, 8, 2)


def zebrafish(dots: bool = False) -> Scene:
    """Real fish, with idtracker.ai's tracks for the truth. The dots are the paper's, at its top speed."""
    arrangement = Dots().arrange() * 25  # px/cm, which puts the rings where these fish swim

    def frames() -> Iterator[tuple[Frame, np.ndarray]]:
        for frame, truth in zip(open_footage(ZEBRAFISH).frames(), zebrafish_reference(), strict=True):
            light = np.full_like(frame.image, 255)
            for centre in place_dots(
                arrangement, Rotation((580, 470), True, 0, S3_DEG_S * frame.time_s, True)
            ):
                cv2.circle(light, (centre * 16).astype(int).tolist(), 160, 130, cv2.FILLED, cv2.LINE_AA, 4)
            yield (
                frame._replace(image=cv2.multiply(frame.image, light, scale=1 / 255)) if dots else frame,
                truth,
            )

    return Scene(frames(), Calibration.overhead((1160, 938)), 8, ZEBRAFISH_PX)


def virtual_tank(seed: int, seconds: float, fish: int = 5) -> Scene:
    """Under S3, at 60 fps."""
    tank = VirtualTank(fish, VirtualCamera(seed=seed))
    painter, surface = Painter(Dots(), tank.optics), pygame.Surface(tank.optics.projector_size, depth=32)

    def frames() -> Iterator[tuple[Frame, np.ndarray]]:
        for number in range(round(seconds * 60)):
            field = Rotation((20, 20), True, S3_DEG_S, S3_DEG_S * number / 60, True)
            painter.paint(surface, field)
            truth = tank.swim(number, number / 60, field).positions_px
            yield Frame(number, number / 60, tank.camera.photograph(grey_pixels(surface), True)), truth

    return Scene(frames(), tank.optics, fish, 70.0)


def real_paths(trial: int, start_s: float, seconds: float) -> Scene:
    """Drawn fish, 3.5 cm long, on the paths of six real ones (15 fps), filmed at 30 fps."""
    table = np.genfromtxt(DATA / "zebrafish-ring" / f"trial{trial}.txt", skip_header=1)
    stretch = table[round(start_s * 15) : round((start_s + seconds) * 15) + 1].reshape(-1, 6, 3)
    times = np.arange(round(seconds * 30)) / 30
    paths = np.stack([_resampled(stretch[:, fish], times) for fish in range(6)], axis=1)
    return drawn(paths - paths.min(axis=(0, 1)) + 60, 30, 3.5 * 9.2, seed=trial)


def _resampled(rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A smooth path through the measured points. The tracker's own guesses and leaps are left out."""
    clock, known = np.arange(len(rows)) / 15, np.isfinite(rows[:, 0]) & (rows[:, 2] >= 0)
    path = np.column_stack([np.interp(clock, clock[known], rows[known, axis]) for axis in (0, 1)])
    for frame in range(1, len(path)):
        step = path[frame] - path[frame - 1]
        path[frame] -= step * max(1 - 35 / max(np.hypot(*step), 1e-9), 0)  # at most 57 cm/s
    return CubicSpline(clock, path)(times)


def drawn(
    paths: np.ndarray, fps: float, length: float, seed: int, size: tuple[int, int] | None = None
) -> Scene:
    """Dark fish of one species on a noisy floor, facing the way they swim."""
    rng, fish = np.random.default_rng(seed), paths.shape[1]
    width, height = size or np.ceil(paths.max(axis=(0, 1)) + 60).astype(int).tolist()
    velocity = gaussian_filter1d(np.gradient(paths, axis=0), 0.04 * fps, axis=0) @ [1, 1j]
    facing = np.ones_like(velocity)
    for frame, moving in enumerate(velocity):  # a fish that hardly moves keeps its heading
        facing[frame] = np.exp(1j * np.angle(moving + (frame > 0) * facing[frame - 1] * length / fps))
    headings = np.unwrap(np.angle(facing), axis=0)
    bends = np.clip(np.gradient(headings, axis=0) * fps * 0.15, -2, 2)
    looks, lengths = kindred_looks(fish, rng), length * rng.uniform(0.93, 1.07, fish)
    floors = [(170 + 2 * rng.standard_normal((height, width), np.float32)).astype(np.uint8) for _ in range(5)]

    def frames() -> Iterator[tuple[Frame, np.ndarray]]:
        for number, places in enumerate(paths):
            image = floors[rng.integers(5)].copy()
            for k, (x, y) in enumerate(places):
                joints = spine(x, y, headings[number, k], lengths[k], bends[number, k], 0.0)
                paint_fish(image, joints, looks[k], 170.0, -85.0, 1.5)
            yield Frame(number, number / fps, image), places

    return Scene(frames(), Calibration.overhead((width, height)), fish, length)
