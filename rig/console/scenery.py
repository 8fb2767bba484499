"""What every view needs in order to draw a tank and its fish."""

from typing import Any

import cv2
import numpy as np

from calibration import Calibration
from rig.colours import fish_colour


def describe_tank(calibration: Calibration, fish: int) -> dict[str, Any]:
    return {
        "size": calibration.camera_size,
        "outline": calibration.tank_to_camera(calibration.arena.outline()).round(1).tolist(),
        "unit": calibration.unit,
        "colours": [fish_colour(k) for k in range(fish)],
    }


def as_jpeg(image: np.ndarray, longest_px: int = 2200) -> bytes:
    """Shrunk by a whole factor, which is the quickest way, to fit `longest_px`."""
    if (factor := -(-max(image.shape) // longest_px)) > 1:
        image = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
