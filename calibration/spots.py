"""A grid of projected spots that blink their own numbers.

Each spot says which one it is, so the projection may be mirrored, turned, keystoned or partly out of view.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

SPOTS_ACROSS = 28  # along the projector's shorter side
FAINTEST = 12  # grey levels by which a spot must light the picture

Photographer = Callable[[np.ndarray], np.ndarray]  # projects a grey picture, and returns the camera's


class Spots(NamedTuple):
    """The same spots in both pictures."""

    projector_px: np.ndarray
    camera_px: np.ndarray

    def select(self, which: np.ndarray) -> "Spots":
        return Spots(self.projector_px[which], self.camera_px[which])


def locate_spots(projector_size: tuple[int, int], photograph: Photographer) -> Spots:
    spacing = min(projector_size) // SPOTS_ACROSS
    x, y = np.meshgrid(*(np.arange(spacing // 2, side - spacing // 3, spacing) for side in projector_size))
    grid = np.column_stack([x.ravel(), y.ravel()])

    def light(which: np.ndarray) -> np.ndarray:
        picture = np.zeros(projector_size[::-1], np.uint8)
        for centre in grid[which].tolist():
            cv2.circle(picture, centre, max(spacing // 5, 1), 255, cv2.FILLED)
        return photograph(picture).astype(np.float32)

    numbers = np.arange(len(grid))
    glow = cv2.GaussianBlur(light(numbers >= 0) - light(numbers < 0), (0, 0), 1)
    labels, centres, whole = _find_blobs(glow)
    spot_pixels = np.nonzero(labels)

    def sum_by_spot(image: np.ndarray) -> np.ndarray:
        return np.bincount(labels[spot_pixels] - 1, image[spot_pixels], len(centres))

    # A bit is read from a pattern against its opposite, which cancels the room's light and the floor's shade.
    read, brightness = np.zeros(len(centres), int), sum_by_spot(glow)
    for bit in range(len(grid).bit_length()):
        lit = (numbers >> bit) % 2 == 1
        difference = sum_by_spot(light(lit) - light(~lit))
        whole &= np.abs(difference) > 0.4 * brightness
        read += (difference > 0) << bit
    whole &= read < len(grid)
    return Spots(grid[read[whole]].astype(float), centres[whole])


def _find_blobs(glow: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A map of the blobs, numbered from 1; their centres; and which of them are whole round spots."""
    reach = min(glow.shape) // 30 | 1
    nearby_peak = cv2.dilate(glow, np.ones((reach, reach), np.uint8))  # the light is uneven
    above_half = np.where(nearby_peak > FAINTEST, glow - 0.5 * nearby_peak, 0).clip(0)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((above_half > 0).astype(np.uint8))
    y, x = np.nonzero(labels)
    mass, sum_x, sum_y = (np.bincount(labels[y, x], above_half[y, x] * v, count)[1:] for v in (1, x, y))
    width, height, area = boxes[1:, 2:].T
    typical = np.median(area) if count > 1 else 0
    whole = (np.abs(np.log(width / height)) < 0.4) & (area > 0.6 * typical) & (area < 1.7 * typical)
    return labels, np.column_stack([sum_x, sum_y]) / mass[:, None], whole
