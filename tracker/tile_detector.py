"""Our own YOLO11-pose model: tiles of a picture in, fish poses out."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import onnxruntime

from tracker.detections import NOTHING, Detections
from tracker.tiles import FISH_LENGTH, TILE, cut_tiles, normalise

LEAST_VOTE = 0.1  # cells less confident than this are ignored
SAME_FISH = 0.13  # poses whose keypoints differ by less than this many body lengths, on average, are one fish
BATCH = 16  # tiles per call; larger batches fall out of the processor's cache


class TileDetector:
    def __init__(self, session: onnxruntime.InferenceSession, threads: int) -> None:
        self._session, self.provider = session, session.get_providers()[0]
        # The layers are too small for ONNX Runtime to share out, so each thread takes whole tiles.
        self._threads, self._helpers = threads, ThreadPoolExecutor(max(threads - 1, 1))

    def detect(self, image: np.ndarray, centres: np.ndarray, body_length: float) -> Detections:
        """The fish in tiles around `centres`, each reported once however many tiles show it."""
        if not len(centres):
            return NOTHING
        side = tile_side(body_length)
        inside = np.clip(centres, 0, np.array(image.shape[::-1]) - 1)
        corners = np.round(inside - (side - 1) / 2).astype(np.int64)
        share = -(-len(corners) // self._threads)
        others = [
            self._helpers.submit(self._infer, image, corners[first : first + share], side)
            for first in range(share, len(corners), share)
        ]
        cells = self._infer(image, corners[:share], side) + [
            part for other in others for part in other.result()
        ]
        votes = _collect_votes(np.concatenate(cells), corners, side / TILE)
        return Detections(*_merge_votes(*votes, SAME_FISH * body_length))

    def _infer(self, image: np.ndarray, corners: np.ndarray, side: int) -> list[np.ndarray]:
        batches = (
            cut_tiles(image, corners[first : first + BATCH], side) for first in range(0, len(corners), BATCH)
        )
        return [self._session.run(None, {"images": normalise(tiles)})[0] for tiles in batches]


def tile_side(body_length: float) -> int:
    """How many pixels of the picture one tile spans."""
    return round(TILE * body_length / FISH_LENGTH)


@numba.njit(cache=True)
def _collect_votes(cells: np.ndarray, corners: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Every confident cell's pose in the picture's pixels, and its confidence."""
    tiles, voters = np.nonzero(cells[:, 4] > LEAST_VOTE)
    poses, confidence = np.empty((len(tiles), 3, 2)), np.empty(len(tiles))
    for k, (tile, cell) in enumerate(zip(tiles, voters)):  # noqa: B905 (numba has no `strict`)
        room = float(TILE)
        for point in range(3):
            for axis in range(2):
                place = cells[tile, 5 + 2 * point + axis, cell]
                poses[k, point, axis] = corners[tile, axis] + place * scale - 0.5
                room = min(room, place, TILE - place)
        # A fish that the tile's edge cuts is partly guessed: a tile that shows it whole should win.
        confidence[k] = cells[tile, 4, cell] * min(max(0.8 + room / 15, 0.1), 1.0)
    return poses, confidence


@numba.njit(cache=True)
def _merge_votes(poses: np.ndarray, confidence: np.ndarray, apart: float) -> tuple[np.ndarray, np.ndarray]:
    """Average the votes for each fish. Keypoints decide what is one fish, as neighbours' boxes overlap."""
    leaders = np.empty(len(poses), np.int64)
    sums, weights = np.zeros_like(poses), np.zeros(len(poses))
    count = 0
    for vote in np.argsort(-confidence):
        nearest, least = count, apart
        for fish in range(count):
            a, b = poses[vote], poses[leaders[fish]]
            if abs(a[1, 0] - b[1, 0]) + abs(a[1, 1] - b[1, 1]) < 4 * apart:
                distance = pose_distance(a, b)
                if distance < least:
                    nearest, least = fish, distance
        if nearest == count:
            leaders[count] = vote
            count += 1
        weight = confidence[vote] ** 3
        sums[nearest] += weight * poses[vote]
        weights[nearest] += weight
    return sums[:count] / weights[:count].reshape(-1, 1, 1), confidence[leaders[:count]]


@numba.njit(cache=True)
def pose_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance between two poses' keypoints, in which the faint tail counts least."""
    head = np.hypot(a[0, 0] - b[0, 0], a[0, 1] - b[0, 1])
    centre = np.hypot(a[1, 0] - b[1, 0], a[1, 1] - b[1, 1])
    tail = np.hypot(a[2, 0] - b[2, 0], a[2, 1] - b[2, 1])
    return 0.4 * head + 0.4 * centre + 0.2 * tail
