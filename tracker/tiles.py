"""The small square pictures that the detector looks at."""

import cv2
import numpy as np

TILE = 64
FISH_LENGTH = 28.0  # pictures are scaled so that a fish is this many tile pixels long


def cut_tiles(image: np.ndarray, corners: np.ndarray, side: int) -> np.ndarray:
    """Squares of `side` pixels at integer `corners` (x, y), each resized to a tile."""
    height, width = image.shape
    tiles = np.empty((len(corners), TILE, TILE), np.uint8)
    for tile, (x, y) in zip(tiles, corners.tolist(), strict=True):
        patch = image[max(y, 0) : y + side, max(x, 0) : x + side]
        if patch.shape != (side, side):
            margins = max(-y, 0), max(y + side - height, 0), max(-x, 0), max(x + side - width, 0)
            patch = cv2.copyMakeBorder(patch, *margins, cv2.BORDER_CONSTANT, value=cv2.mean(patch))
        cv2.resize(
            patch, (TILE, TILE), tile, interpolation=cv2.INTER_AREA if side > TILE else cv2.INTER_LINEAR
        )
    return tiles


def normalise(tiles: np.ndarray) -> np.ndarray:
    """The network's input (tiles, 1, TILE, TILE): each tile without its own brightness and contrast."""
    centred = tiles[:, None].astype(np.float32)
    centred -= centred.mean(axis=(2, 3), keepdims=True)
    spread = np.sqrt(np.square(centred).mean(axis=(2, 3), keepdims=True))
    return centred / (spread + 3)  # the 3 keeps an empty floor's noise small
