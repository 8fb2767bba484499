"""Lens distortion, in OpenCV's model."""

import msgspec
import numpy as np


class Lens(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    distortion: tuple[float, float, float, float, float]  # k1, k2, p1, p2, k3

    def __post_init__(self) -> None:
        if not (
            np.isfinite([*self.focal_px, *self.centre_px, *self.distortion]).all() and min(self.focal_px) > 0
        ):
            raise ValueError("a lens needs finite numbers, and a focal length above 0")

    def distort(self, ideal_px: np.ndarray) -> np.ndarray:
        """Where the lens shows what a pinhole would show at `ideal_px`."""
        ideal = (ideal_px - self.centre_px) / self.focal_px
        radial, tangential = self._terms(ideal)
        return (ideal * radial + tangential) * self.focal_px + self.centre_px

    def undistort(self, seen_px: np.ndarray) -> np.ndarray:
        # Not cv2.undistortPoints, which would load OpenCV into every process that reads a calibration.
        ideal = seen = (seen_px - self.centre_px) / self.focal_px
        for _ in range(50):
            radial, tangential = self._terms(ideal)
            ideal, before = (seen - tangential) / radial, ideal
            if not (np.abs(ideal - before) > 1e-7).any():
                break
        return ideal * self.focal_px + self.centre_px

    def _terms(self, ideal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        k1, k2, p1, p2, k3 = self.distortion
        r2 = np.square(ideal).sum(axis=-1, keepdims=True)
        tangential = 2 * ideal * (ideal @ [[p2], [p1]]) + r2 * [p2, p1]
        return 1 + r2 * (k1 + r2 * (k2 + r2 * k3)), tangential
