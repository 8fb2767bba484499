"""The YOLO11-pose model in ONNX Runtime: tiles of a picture in, fish poses out."""

from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import onnxruntime

from tracker import WEIGHTS, TrackerError
from tracker.tiles import FISH_LENGTH, TILE, cut_tiles, normalise

LEAST_VOTE = 0.1  # cells less confident than this are ignored
SAME_FISH = 0.13  # poses whose keypoints differ by less than this many body lengths, on average, are one fish
BATCH = 16  # tiles per call; larger batches fall out of the processor's cache


class Detections(NamedTuple):
    keypoints: np.ndarray  # (detections, 3, 2): head, centre and tail, in pixels of the picture
    confidence: np.ndarray  # (detections,), from 0 to 1, falling

    def select(self, which: np.ndarray | slice) -> "Detections":
        return Detections(self.keypoints[which], self.confidence[which])

    def lengths(self) -> np.ndarray:
        return np.linalg.norm(np.diff(self.keypoints, axis=1), axis=2).sum(axis=1)


class Detector:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise TrackerError(f"{weights} can't be loaded as an ONNX model: {error}") from None

    def detect(self, image: np.ndarray, centres: np.ndarray, body_length: float) -> Detections:
        """The fish in tiles around `centres`, each reported once however many tiles show it."""
        if not len(centres):
            return Detections(np.empty((0, 3, 2)), np.empty(0))
        side = tile_side(body_length)
        inside = np.clip(centres, 0, np.array(image.shape[::-1]) - 1)
        corners = np.round(inside - (side - 1) / 2).astype(np.int64)
        tiles = cut_tiles(image, corners, side)
        cells = [
            self._session.run(None, {"images": normalise(tiles[first : first + BATCH])})[0]
            for first in range(0, len(tiles), BATCH)
        ]
        votes = _collect_votes(np.concatenate(cells), corners, side / TILE)
        return Detections(*_merge_votes(*votes, SAME_FISH * body_length))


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
