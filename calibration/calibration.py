"""How the camera's picture, the tank and the projector's picture map onto each other."""

from typing import Literal

import msgspec
import numpy as np

from .arena import Arena
from .errors import CalibrationError
from .homography import Homography, as_homography, transform
from .lens import Lens


class Calibration(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Tank coordinates run right and down as the camera sees them, in cm, or in pixels without a scale.

    A pixel's centre has whole coordinates, as in OpenCV. Sizes are (width, height).
    """

    format: Literal[1] = 1
    unit: Literal["cm", "px"]
    arena: Arena
    camera_size: tuple[int, int]
    lens: Lens | None = None
    camera_homography: Homography  # from undistorted camera pixels to the tank
    projector_size: tuple[int, int] | None = None
    projector_homography: Homography | None = None  # from the tank to projector pixels

    def __post_init__(self) -> None:
        if (self.projector_size is None) != (self.projector_homography is None):
            raise ValueError("projector_size and projector_homography must be given together")
        if min(*self.camera_size, *self.projector_size or ()) < 1:
            raise ValueError("a picture's width and height must be at least 1 pixel")
        for homography in filter(None, (self.camera_homography, self.projector_homography)):
            with np.errstate(all="ignore"):
                invertible = 0 < abs(np.linalg.det(homography)) < np.inf
            if not invertible:
                raise ValueError("a homography must have an inverse")

    @classmethod
    def overhead(
        cls,
        camera_size: tuple[int, int],
        px_per_cm: float | None = None,
        arena_px: tuple[float, float, float, float] | None = None,
    ) -> "Calibration":
        """A camera that looks straight down. The arena is (left, top, right, bottom), or all it sees."""
        scale = 1 / (px_per_cm or 1)
        left, top, right, bottom = (scale * edge for edge in arena_px or (0, 0, *camera_size))
        return cls(
            unit="cm" if px_per_cm else "px",
            arena=Arena(left, top, right, bottom),
            camera_size=camera_size,
            camera_homography=as_homography(np.diag([scale, scale, 1])),
        )

    def require_size(self, picture_shape: tuple[int, ...]) -> None:
        if picture_shape[1::-1] != self.camera_size:
            raise CalibrationError(
                "The picture is {}×{} pixels, but the calibration was made for {}×{}. Set that resolution "
                "again, or calibrate anew.".format(*picture_shape[1::-1], *self.camera_size)
            )

    def camera_to_tank(self, points_px: np.ndarray) -> np.ndarray:
        return transform(self.camera_homography, self.lens.undistort(points_px) if self.lens else points_px)

    def tank_to_camera(self, points: np.ndarray) -> np.ndarray:
        ideal = transform(np.linalg.inv(self.camera_homography), points)
        return self.lens.distort(ideal) if self.lens else ideal

    def tank_to_projector(self, points: np.ndarray) -> np.ndarray:
        assert self.projector_homography
        return transform(self.projector_homography, points)

    def projector_to_tank(self, points_px: np.ndarray) -> np.ndarray:
        assert self.projector_homography
        return transform(np.linalg.inv(self.projector_homography), points_px)

    def headings_in_tank(self, points_px: np.ndarray, headings_px: np.ndarray) -> np.ndarray:
        """Angles measured in the picture at `points_px`, as angles in the tank."""
        ahead = points_px + np.stack([np.cos(headings_px), np.sin(headings_px)], axis=-1)
        start, end = self.camera_to_tank(np.stack([points_px, ahead]))
        return np.arctan2(end[..., 1] - start[..., 1], end[..., 0] - start[..., 0])
