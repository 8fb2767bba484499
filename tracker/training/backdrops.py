"""Everything in a training tile that is not a fish: floors, walls, clutter, specks and projected dots."""

import cv2
import numpy as np

from tracker.tiles import TILE

Y, X = np.mgrid[:TILE, :TILE].astype(np.float32)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def mottle(rng: np.random.Generator, cells: int) -> np.ndarray:
    """Smooth noise with about `cells` bumps across the tile."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (TILE, TILE), interpolation=cv2.INTER_CUBIC)


def draw_floor(rng: np.random.Generator, level: float, contrast: float) -> np.ndarray:
    """An unevenly lit floor. Like every backdrop, its features scale with the fish's `contrast`."""
    slope = rng.normal(0, rng.choice([0.002, 0.015]), 2) * contrast
    floor = level + float(slope[0]) * (X - TILE / 2) + float(slope[1]) * (Y - TILE / 2)
    for cells in rng.integers(2, 28, 2):
        floor += mottle(rng, cells) * float(contrast * rng.choice([0.01, 0.03, 0.07, 0.14]))
    return floor


def draw_wall(rng: np.random.Generator, image: np.ndarray, contrast: float) -> tuple[np.ndarray, float]:
    """A straight or curved wall: a step in brightness, with seams along it. Returns its normal and offset."""
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04) if rng.random() < 0.5 else rng.uniform(0, 7)
    normal = np.array([np.cos(angle), np.sin(angle)], np.float32)
    offset = float(normal.sum() * TILE / 2 + rng.uniform(-8, 30))
    along = (Y - TILE / 2) * normal[0] - (X - TILE / 2) * normal[1]
    beyond = X * normal[0] + Y * normal[1] - offset + along**2 * float(rng.choice([0, 0, 0.001, 0.004]))
    strength = contrast * float(rng.choice([0.25, 0.6, 1.5]))
    image += np.clip(beyond / rng.uniform(1, 8), 0, 1) * rng.normal(0, strength)
    for _ in range(rng.integers(4)):
        seam = np.exp(-(((beyond - rng.uniform(0, 16)) / rng.uniform(0.6, 3.5)) ** 2))
        image += seam * (1 + mottle(rng, 7) * rng.uniform(0, 0.5)) * rng.normal(0, strength)
    return normal, offset


def draw_clutter(rng: np.random.Generator, image: np.ndarray, contrast: float) -> None:
    """Cables, boxes, scratches and glints: things that are long or dark, but not tapered like a fish."""
    for _ in range(rng.integers(1, 6)):
        mask = np.zeros((TILE, TILE), np.uint8)
        start, kind = rng.uniform(-5, TILE + 5, 2), rng.integers(4)
        if kind == 0:
            turns = rng.uniform(0, 7) + np.cumsum(rng.normal(rng.normal(0, 0.15), 0.08, rng.integers(7, 20)))
            path = start + np.cumsum(7 * np.column_stack([np.cos(turns), np.sin(turns)]), axis=0)
            cv2.polylines(mask, [path.astype(np.int32)], False, 255, int(rng.integers(1, 6)), cv2.LINE_AA)
        elif kind == 1:
            box = cv2.boxPoints(
                (tuple(start), tuple(rng.uniform(3, 60, 2)), rng.choice([0, 1]) * rng.uniform(0, 90))
            )
            cv2.fillConvexPoly(mask, box.astype(np.int32), 255, cv2.LINE_AA)
        elif kind == 2:
            scratch = start + np.cumsum(rng.normal(0, 12, (rng.integers(2, 5), 2)), axis=0)
            cv2.polylines(mask, [scratch.astype(np.int32)], False, 255, 1, cv2.LINE_AA)
        else:
            mask[mottle(rng, int(rng.integers(3, 9))) > rng.uniform(0.6, 1.6)] = 255
        image += blur(mask.astype(np.float32), rng.uniform(0.3, 1.5)) * (rng.normal(0, contrast) / 255)


def draw_specks(rng: np.random.Generator, image: np.ndarray, contrast: float) -> None:
    """Food, droppings and bubbles."""
    for _ in range(rng.integers(1, 9)):
        x, y, stretch = rng.uniform(0, TILE), rng.uniform(0, TILE), rng.uniform(0.6, 1.6)
        squared = ((X - x) * stretch) ** 2 + ((Y - y) / stretch) ** 2
        image += np.exp(-squared / rng.uniform(0.5, 2.6) ** 2) * rng.normal(0, contrast)


def projected_dots(rng: np.random.Generator) -> np.ndarray:
    """How much of each pixel a dot covers, with the smear of motion and a fringe to one side."""
    radius, cover = rng.uniform(2.0, 8.0), np.zeros((TILE, TILE), np.float32)
    smear = rng.normal(0, radius * rng.choice([0.01, 0.3, 0.6]), 2).tolist()
    centres = rng.uniform(-4, TILE + 4, (rng.integers(1, 8), 2))
    for x, y in centres.tolist():
        np.maximum(cover, np.clip(radius + 0.5 - np.hypot(X - x, Y - y), 0, 1), out=cover)
    shifted = [
        cv2.warpAffine(cover, np.array([[1, 0, k * smear[0]], [0, 1, k * smear[1]]]), cover.shape)
        for k in (-1, 1)
    ]
    return blur((cover + shifted[0] + shifted[1]) / 3, rng.uniform(0.3, 1.3))
