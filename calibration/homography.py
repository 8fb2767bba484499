"""Perspective maps between planes."""

import numpy as np
from numpy.typing import ArrayLike

Row = tuple[float, float, float]
Homography = tuple[Row, Row, Row]


def as_homography(matrix: ArrayLike) -> Homography:
    """A 3×3 array in the form that files store."""
    first, second, third = map(tuple, np.asarray(matrix, float).tolist())
    return first, second, third


def transform(homography: ArrayLike, points: np.ndarray) -> np.ndarray:
    """Map points (..., 2). NaN stays NaN."""
    matrix = np.asarray(homography)
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]
