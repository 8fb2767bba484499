"""Pictures that let a person check a calibration by eye."""

import cv2
import numpy as np

from .calibration import Calibration
from .spots import Spots

GREEN, ORANGE, BLUE = (60, 170, 0), (0, 120, 255), (230, 120, 0)  # blue, green, red
SUBPIXEL = 4  # bits


def with_rulers(photo: np.ndarray) -> np.ndarray:
    """The camera's picture under a labelled grid, from which to read off pixel coordinates."""
    picture = cv2.cvtColor(photo, cv2.COLOR_GRAY2BGR)
    for x in range(0, photo.shape[1], 100):
        for y in range(0, photo.shape[0], 100):
            cv2.drawMarker(picture, (x, y), ORANGE, cv2.MARKER_CROSS, 12)
            _write(picture, f"{x},{y}", (x + 4, y + 14), 0.35)
    return picture


def check_picture(photo: np.ndarray, calibration: Calibration, spots: Spots, caption: str) -> np.ndarray:
    """The wall in green, a 5 cm grid in blue, and each spot with its error drawn ten times as long."""
    picture, arena = cv2.cvtColor(photo, cv2.COLOR_GRAY2BGR), calibration.arena
    across, down = np.linspace(arena.left, arena.right, 200), np.linspace(arena.top, arena.bottom, 200)
    lines = [np.column_stack([np.full(200, x), down]) for x in np.arange(arena.left, arena.right, 5)]
    lines += [np.column_stack([across, np.full(200, y)]) for y in np.arange(arena.top, arena.bottom, 5)]
    _draw(
        picture,
        [calibration.tank_to_camera(line[arena.contains(line)]) for line in lines],
        BLUE,
        closed=False,
    )
    _draw(picture, [calibration.tank_to_camera(arena.outline())], GREEN, closed=True)

    _write(picture, caption, (12, 24), 0.6)
    if not len(spots.camera_px):
        return picture
    expected = calibration.tank_to_camera(calibration.projector_to_tank(spots.projector_px))
    ring = 4 * np.column_stack([np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)])
    _draw(picture, list(expected[:, None] + ring), ORANGE, closed=True)
    _draw(
        picture,
        list(np.stack([expected, expected + 10 * (spots.camera_px - expected)], 1)),
        ORANGE,
        closed=False,
    )
    return picture


def _draw(picture: np.ndarray, paths: list[np.ndarray], colour: tuple[int, int, int], closed: bool) -> None:
    fixed = [np.round(path * 2**SUBPIXEL).astype(np.int32) for path in paths if len(path)]
    cv2.polylines(picture, fixed, closed, colour, 1, cv2.LINE_AA, SUBPIXEL)


def _write(picture: np.ndarray, text: str, at: tuple[int, int], size: float) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, ORANGE, 1, cv2.LINE_AA)
