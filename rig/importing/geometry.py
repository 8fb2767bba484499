"""A calibration for tracks that come without their picture."""

from pathlib import Path

import msgspec
import numpy as np

from calibration import Arena, Calibration
from calibration.homography import as_homography
from rig.errors import UserError
from rig.importing.tracked import Tracked
from rig.limits import FARTHEST


def place(
    file: Path, tracked: Tracked, px_per_cm: float | None
) -> tuple[Calibration, np.ndarray, np.ndarray]:
    """The calibration, and the positions in the picture and in the tank.

    The arena is the smallest rectangle that holds every position.
    """
    px, cm = tracked.px, tracked.cm
    if (np.abs(tracked.positions) > FARTHEST).any():
        raise UserError(f"{file} has a coordinate beyond {FARTHEST:g}, which can't be a place in a tank.")
    if px is None:
        px = tracked.positions * (px_per_cm or 1)
        if not px_per_cm:
            tracked.notes.append("The file is in cm and gives no pixels, so x_px and y_px repeat the cm.")
    elif px_per_cm:
        cm = px / px_per_cm
    tank = px if cm is None else cm
    seen = np.isfinite(px + tank).all(axis=2)
    points_px, points = (array[seen] if seen.any() else np.array([[0.0, 0], [1, 1]]) for array in (px, tank))
    low, high = points.min(axis=0), points.max(axis=0)
    width, height = tracked.size or np.maximum(points_px.max(axis=0) + 1, 1).astype(int).tolist()
    scale = px_per_cm or (None if cm is None else 1.0)
    calibration = msgspec.structs.replace(
        Calibration.overhead((width, height), scale),
        arena=Arena(*low.tolist(), *np.where(high > low, high, low + 1).tolist()),
    )
    if tracked.px is not None and tracked.cm is not None and not px_per_cm:
        calibration = msgspec.structs.replace(
            calibration, camera_homography=as_homography(_fit(points_px, points))
        )
    return calibration, px, tank


def _fit(points_px: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The map between a file's own pixels and its own cm. It only places the centre of a rotation."""
    design = np.column_stack([points_px, np.ones(len(points))])
    affine, _, rank, _ = np.linalg.lstsq(design, points, rcond=1e-6)
    matrix = np.vstack([affine.T, (0, 0, 1)])
    if rank == 3 and abs(np.linalg.det(matrix)) > 0:
        return matrix
    scale = np.linalg.norm(points) / (np.linalg.norm(points_px) or 1) or 1  # the fish keep to one line
    return np.diag([scale, scale, 1])
