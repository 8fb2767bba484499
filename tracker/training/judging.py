"""How often a detector is wrong on pictures that it was not trained on."""

from collections.abc import Sequence

import numpy as np

from calibration import Calibration
from tracker.association import assign
from tracker.detections import Detector
from tracker.search import SURE, Region, survey
from tracker.tiles import FISH_LENGTH, TILE
from tracker.training.samples import Sample
from tracker.training.scenes import Labelled

NEAR = 0.2  # body lengths within which a detection is that fish
EDGE = 10  # tile pixels; a fish whose centre is nearer the edge is partly out of view


def tile_errors(detector: Detector, labelled: Labelled) -> float:
    """Missed and false fish, as a share of the true ones."""
    errors = fish = 0
    for tile, keypoints in zip(*labelled, strict=True):
        found = detector.detect(tile, np.full((1, 2), (TILE - 1) / 2), FISH_LENGTH)
        truth, centres = (
            keypoints[~np.isnan(keypoints[:, 0, 0]), 1],
            found.keypoints[found.confidence > SURE, 1],
        )
        hit, matched = assign(np.linalg.norm(truth[:, None] - centres, axis=2), NEAR * FISH_LENGTH)
        errors += _well_inside(np.delete(truth, hit, axis=0)) + _well_inside(
            np.delete(centres, matched, axis=0)
        )
        fish += _well_inside(truth)
    return errors / max(fish, 1)


def count_errors(detector: Detector, samples: Sequence[Sample], fish: int) -> float:
    """How far the number of fish found in a whole frame is from the true one. This needs no labels."""
    regions = (Region(Calibration.overhead((s.image.shape[1], s.image.shape[0]))) for s in samples)
    found = (
        survey(detector, s.image, region, s.body_length) for s, region in zip(samples, regions, strict=True)
    )
    return float(np.mean([abs(len(each.confidence) - fish) for each in found])) / fish


def _well_inside(centres: np.ndarray) -> int:
    return int((np.abs(centres - TILE / 2) < TILE / 2 - EDGE).all(axis=1).sum())
