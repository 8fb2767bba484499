"""The lens, from photos of a chessboard."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .errors import CalibrationError
from .lens import Lens

FEWEST_PHOTOS = 6
WORST_RMS_PX = 1.5


class LensFit(NamedTuple):
    lens: Lens
    photos: int  # in which the board was found
    rms_px: float


def fit_lens(photos: Sequence[np.ndarray], inner_corners: tuple[int, int]) -> LensFit:
    """`photos` are grey, all of one size, and show the board tilted in different ways."""
    views = [corners for photo in photos if (corners := _find_corners(photo, inner_corners)) is not None]
    if len(views) < FEWEST_PHOTOS:
        raise CalibrationError(
            "A chessboard with {}×{} inner corners shows in {} of the {} photos, and {} are needed. "
            "Count the corners where four squares meet.".format(
                *inner_corners, len(views), len(photos), FEWEST_PHOTOS
            )
        )
    board = np.zeros((inner_corners[0] * inner_corners[1], 3), np.float32)
    board[:, :2] = np.mgrid[: inner_corners[0], : inner_corners[1]].T.reshape(-1, 2)
    size = photos[0].shape[1], photos[0].shape[0]
    # k3 is left out: it fits noise, and then runs wild towards the corners of the picture.
    rms, matrix, distortion, _, _ = cv2.calibrateCamera(
        [board] * len(views), views, size, np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3
    )
    if not rms <= WORST_RMS_PX:
        raise CalibrationError(
            f"The chessboard photos fit to only {rms:.1f} px. Retake them sharp, with a flat board."
        )
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    k1, k2, p1, p2, k3 = distortion.ravel().tolist()
    return LensFit(Lens((fx, fy), (cx, cy), (k1, k2, p1, p2, k3)), len(views), rms)


def _find_corners(photo: np.ndarray, inner_corners: tuple[int, int]) -> np.ndarray | None:
    found, corners = cv2.findChessboardCorners(photo, inner_corners)
    if not found:
        return None
    spacing = np.linalg.norm(np.diff(corners.reshape(*inner_corners[::-1], 2), axis=1), axis=2).min()
    window = max(int(spacing / 3), 2)  # any wider would take in the next corner
    until = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.01
    return cv2.cornerSubPix(photo, corners, (window, window), (-1, -1), until)
