"""Where to point the detector's tiles."""

import cv2
import numba
import numpy as np

from calibration import Calibration
from tracker.appearance import contrasts
from tracker.detections import Detections, Detector
from tracker.likeness import shows_fish
from tracker.tile_detector import tile_side

SURE = 0.5  # a detection this confident counts as a fish without a track to vouch for it
TRIAL_LENGTHS = (125.0, 80.0, 50.0, 32.0, 20.0)  # px; each reaches as far as the next, and large is cheap
ROOM_TO_DART = 0.22  # body lengths between a predicted fish and the edge of its tile


class Region:
    """The arena as the camera sees it."""

    def __init__(self, calibration: Calibration) -> None:
        self._outline = calibration.tank_to_camera(calibration.arena.outline()).astype(np.float32)
        self._low = np.maximum(self._outline.min(axis=0), 0)
        self._high = np.minimum(self._outline.max(axis=0), calibration.camera_size)

    def depth(self, points_px: np.ndarray) -> np.ndarray:
        """How many pixels inside the wall each point lies; negative outside."""
        return np.array([cv2.pointPolygonTest(self._outline, point, True) for point in points_px.tolist()])

    def keep_inside(self, found: Detections) -> Detections:
        sides = [cv2.pointPolygonTest(self._outline, xy, False) for xy in found.keypoints[:, 1].tolist()]
        return found.select(np.array(sides) >= 0)

    def grid(self, body_length: float) -> np.ndarray:
        """Tile centres so close together that every fish is nearly whole in some tile."""
        spacing = tile_side(body_length) - body_length
        counts = np.ceil((self._high - self._low) / spacing).astype(int)
        x, y = np.meshgrid(*((np.arange(count) + 0.5) / count for count in counts))
        centres = self._low + np.column_stack([x.ravel(), y.ravel()]) * (self._high - self._low)
        return centres[self.depth(centres) > -spacing]


class Sweep:
    """A search of the whole arena, a few tiles at a time, that looks most often where a fish went missing."""

    def __init__(self, region: Region, body_length: float) -> None:
        self._centres = region.grid(body_length)
        self._waited = np.ones(len(self._centres))
        self._body_length = body_length

    def next_tiles(self, count: int, last_seen: np.ndarray) -> np.ndarray:
        urgency = self._waited
        if len(last_seen):
            distance = np.linalg.norm(self._centres[:, None] - last_seen, axis=2).min(axis=1)
            urgency = urgency / (1 + (distance / self._body_length) ** 1.5)
        chosen = np.argsort(-urgency)[:count]
        self._waited += 1
        self._waited[chosen] = 0
        return self._centres[chosen]


@numba.njit(cache=True)
def cover(poses: np.ndarray, side: int, body_length: float) -> np.ndarray:
    """Centres of few tiles that show every pose whole. Neighbours share a tile where they fit."""
    span = side - 2 * ROOM_TO_DART * body_length
    low, high = np.empty((len(poses), 2)), np.empty((len(poses), 2))
    count = 0
    for pose in poses:
        left, top, right, bottom = pose[:, 0].min(), pose[:, 1].min(), pose[:, 0].max(), pose[:, 1].max()
        for tile in range(count):
            x0, y0 = min(left, low[tile, 0]), min(top, low[tile, 1])
            x1, y1 = max(right, high[tile, 0]), max(bottom, high[tile, 1])
            if max(x1 - x0, y1 - y0) <= span:
                low[tile], high[tile] = (x0, y0), (x1, y1)
                break
        else:
            low[count], high[count] = (left, top), (right, bottom)
            count += 1
    return (low[:count] + high[:count]) / 2


def steadied(centres: np.ndarray, before: np.ndarray, body_length: float) -> np.ndarray:
    """Tiles stay where they were while that will do: each shift shakes a still fish's pose a little."""
    if not (len(centres) and len(before)):
        return centres
    distance = np.abs(centres[:, None] - before).max(axis=2)
    return np.where(
        distance.min(axis=1, keepdims=True) < 0.08 * body_length, before[distance.argmin(axis=1)], centres
    )


def survey(detector: Detector, image: np.ndarray, region: Region, body_length: float) -> Detections:
    """Every sure fish in the arena. Far too slow for each frame of a trial."""
    glimpsed = region.keep_inside(detector.detect(image, region.grid(body_length), body_length))
    glimpsed = glimpsed.select(glimpsed.confidence > SURE / 2)
    # A second look, with each candidate in the middle of a tile, is the better judge.
    found = region.keep_inside(detector.detect(image, glimpsed.keypoints[:, 1], body_length))
    return found.select(found.confidence > SURE)


def measure_body_length(detector: Detector, image: np.ndarray, region: Region, fish: int) -> float | None:
    """The fish's typical length in pixels, or None if the picture shows no fish."""
    best_score, best_length = 0.0, None
    for trial in TRIAL_LENGTHS:
        found = survey(detector, image, region, trial).select(slice(fish))
        for _ in range(2):  # at a wrong scale, lengths are pulled towards the trial length
            if len(found.confidence):
                found = detector.detect(
                    image, found.keypoints[:, 1], max(float(np.median(found.lengths())), 10)
                )
                found = region.keep_inside(found.select(found.confidence > SURE)).select(slice(fish))
        score = float((found.confidence - SURE).sum())
        if score > best_score and shows_fish(
            found.confidence, contrasts(image, found.keypoints, trial), fish
        ):
            best_score, best_length = score, float(np.median(found.lengths()))
        if best_score > 0.25 * fish:
            break
    return best_length
