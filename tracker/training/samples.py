"""Real pictures with fish poses, and the training tiles that can be cut from them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tracker.tile_detector import tile_side
from tracker.tiles import TILE, cut_tiles
from tracker.training.scenes import MOST_FISH, Labelled, draw_on

TILES_AROUND_FISH = 6000
TILES_ANYWHERE = 4000


class Sample(NamedTuple):
    image: np.ndarray
    poses: np.ndarray  # (fish, 3, 2), NaN for a fish that wasn't seen
    unsure: np.ndarray  # (places, 2) near which there may be a fish without a pose
    body_length: float


def tiles_from(
    samples: Sequence[Sample], rng: np.random.Generator, share: float = 1.0
) -> tuple[Labelled, Labelled]:
    """Tiles as they are, and the empty ones among them with drawn fish added."""
    around, anywhere = (
        max(round(share * count / len(samples)), 1) for count in (TILES_AROUND_FISH, TILES_ANYWHERE)
    )
    real = Labelled.join(_cut(sample, around, anywhere, rng) for sample in samples)
    empty = np.isnan(real.keypoints).all(axis=(1, 2, 3))
    contrasts = np.concatenate([_contrasts(sample) for sample in samples])
    count = len(real.tiles) if empty.any() and len(contrasts) else 0
    return real, draw_on(real.tiles[empty], contrasts, count, rng)


def _cut(sample: Sample, around: int, anywhere: int, rng: np.random.Generator) -> Labelled:
    poses, size = sample.poses[~np.isnan(sample.poses[:, 0, 0])], np.array(sample.image.shape[::-1])
    side = tile_side(sample.body_length * np.exp(rng.normal(0, 0.07)))
    centres = rng.uniform(0, size, (anywhere, 2))
    if len(poses):
        centres = np.concatenate(
            [centres, rng.choice(poses[:, 1], around) + rng.normal(0, side / 7, (around, 2))]
        )
    centres = centres[np.abs(centres[:, None] - sample.unsure).max(axis=2).min(axis=1, initial=np.inf) > side]
    corners = np.round(np.clip(centres, 0, size - 1) - side / 2).astype(int)

    cut = Labelled.blank(len(corners))
    cut.tiles[:] = cut_tiles(sample.image, corners, side)
    crowded = np.zeros(len(corners), bool)
    for k, corner in enumerate(corners):
        local = (poses - corner + 0.5) * TILE / side - 0.5
        local = local[(np.abs(local - TILE / 2) < TILE / 2 + 3).all(axis=2).any(axis=1)]
        cut.keypoints[k, : len(local)], crowded[k] = local[:MOST_FISH], len(local) > MOST_FISH
    return Labelled(cut.tiles[~crowded], cut.keypoints[~crowded])


def _contrasts(sample: Sample) -> np.ndarray:
    """For each fish, the brightness of its centre less that of the floor around it."""
    reach = round(sample.body_length)
    return np.array(
        [
            float(cv2.getRectSubPix(sample.image, (1, 1), centre)[0, 0])
            - float(np.median(cv2.getRectSubPix(sample.image, (reach, reach), centre)))
            for centre in sample.poses[~np.isnan(sample.poses[:, 0, 0]), 1].tolist()
        ]
    )
