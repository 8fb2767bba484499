"""The virtual rig's hidden geometry. Nothing outside the virtual tank may rely on it."""

import cv2
import numpy as np

from calibration import Arena, Calibration, Lens
from calibration.homography import Homography, as_homography

TANK_CM = 40.0


def _tank_to(corners_px: list[tuple[int, int]]) -> np.ndarray:
    tank = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * TANK_CM
    return cv2.getPerspectiveTransform(tank, np.array(corners_px, np.float32))


def true_calibration() -> Calibration:
    """A tank 900 pixels wide, a little keystoned through a barrel lens, and a mirrored projector below it."""
    camera: Homography = as_homography(np.linalg.inv(_tank_to([(52, 40), (958, 52), (976, 958), (36, 950)])))
    return Calibration(
        unit="cm",
        arena=Arena(0, 0, TANK_CM, TANK_CM),
        camera_size=(1008, 992),
        lens=Lens((1300, 1300), (508, 492), (-0.09, 0.02, 0, 0, 0)),
        camera_homography=camera,
        projector_size=(960, 720),
        projector_homography=as_homography(_tank_to([(800, 42), (164, 36), (136, 690), (822, 684)])),
    )


def true_corners_px() -> np.ndarray:
    """The corners of the floor, to the whole pixel, as a careful user would read them off the picture."""
    return true_calibration().tank_to_camera(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * TANK_CM).round()


def light_slots(display_delay_ms: float) -> int:
    """How many of the projector's pictures are under way to the camera at once, at up to 240 Hz."""
    return 3 + round(display_delay_ms / 4)
