"""Our own YOLO11-pose model: tiles of a picture in, fish poses out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

from tracker.detections import NOTHING, Detections
from tracker.tiles import FISH_LENGTH, TILE, cut_tiles, normalise
from tracker.votes import count_votes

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
        return count_votes(np.concatenate(cells), corners, side / TILE, body_length)

    def _infer(self, image: np.ndarray, corners: np.ndarray, side: int) -> list[np.ndarray]:
        batches = (
            cut_tiles(image, corners[first : first + BATCH], side) for first in range(0, len(corners), BATCH)
        )
        return [self._session.run(None, {"images": normalise(tiles)})[0] for tiles in batches]


def tile_side(body_length: float) -> int:
    """How many pixels of the picture one tile spans."""
    return round(TILE * body_length / FISH_LENGTH)
