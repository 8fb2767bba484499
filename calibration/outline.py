"""The arena and its scale, from points on its wall."""

import cv2
import numpy as np

from .arena import Arena
from .errors import CalibrationError


def fit_arena(outline_px: np.ndarray, arena: Arena) -> np.ndarray:
    """The homography from undistorted camera pixels to the tank.

    `outline_px` is a rectangle's four corners, in any order, or five or more points on a round rim.
    """
    return _fit_rim(outline_px, arena) if arena.shape == "round" else _fit_corners(outline_px, arena)


def _fit_corners(corners: np.ndarray, arena: Arena) -> np.ndarray:
    if len(corners) != 4:
        raise CalibrationError(
            f"A rectangular arena needs its 4 corners in outline_px, not {len(corners)} points."
        )
    x, y = (corners - corners.mean(axis=0)).T
    clockwise = np.argsort(np.arctan2(y, x))
    corners = corners[np.roll(clockwise, -(x + y)[clockwise].argmin())].astype(np.float32)
    sides = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    if not cv2.isContourConvex(corners) or sides.min() < 10:
        raise CalibrationError("The points in outline_px aren't the corners of a rectangle.")
    seen, (width, height) = (sides[0] + sides[2]) / (sides[1] + sides[3]), arena.size
    if not 0.8 < seen / (width / height) < 1.25:
        raise CalibrationError(
            f"The arena is {seen:.2f} times as wide as it is high in the picture, but size_cm is "
            f"[{width:g}, {height:g}]. Give the width first, as the camera sees it."
        )
    tank = [
        (arena.left, arena.top),
        (arena.right, arena.top),
        (arena.right, arena.bottom),
        (arena.left, arena.bottom),
    ]
    return cv2.getPerspectiveTransform(corners, np.array(tank, np.float32))


def _fit_rim(rim: np.ndarray, arena: Arena) -> np.ndarray:
    """Stretches the rim's ellipse into a circle without turning it. A circle can't show perspective."""
    if len(rim) < 5:
        raise CalibrationError(f"A round arena needs 5 or more points in outline_px, not {len(rim)}.")
    centre, axes, angle = cv2.fitEllipse(rim.astype(np.float32))
    if not min(axes) > max(0.9 * max(axes), 10):
        raise CalibrationError("The points in outline_px aren't on a circle. Spread them all round the rim.")
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    turn = np.array([[cos, -sin], [sin, cos]])
    stretch = turn @ np.diag(arena.size[0] / np.array(axes)) @ turn.T
    off_rim = np.abs(np.linalg.norm((rim - centre) @ stretch, axis=1) / (arena.size[0] / 2) - 1).max()
    if off_rim > 0.03:
        raise CalibrationError(
            f"A point in outline_px lies {off_rim:.0%} of the radius off the rim of the rest."
        )
    return np.vstack([np.column_stack([stretch, arena.centre - stretch @ centre]), [0, 0, 1]])
