"""Adapts the shipped detector to one lab's pictures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from tracker import WEIGHTS
from tracker.models import load_detector
from tracker.training.judging import count_errors, tile_errors
from tracker.training.recipe import export, shipped_model, train
from tracker.training.samples import Sample, tiles_from
from tracker.training.scenes import Labelled, draw_tiles

RATE = 8e-4
FULL_STEPS = 3000  # a shorter training cuts its tiles down to match
COUNTED_FRAMES = 25


def fine_tune(samples: Sequence[Sample], steps: int, out: Path) -> Iterator[float]:
    """Yields each step's loss, and at the end writes the ONNX file."""
    torch.manual_seed(0)
    rng, model = np.random.default_rng(0), shipped_model()
    real, drawn_on_real = tiles_from(samples, rng, min(steps / FULL_STEPS, 1))
    # Wholly drawn tiles keep it from forgetting the crossings that its own labels leave out.
    mixed = Labelled.join([real, drawn_on_real, draw_tiles(2 * len(real.tiles), rng)])
    yield from train(model, *mixed, steps, RATE, rng)
    export(model, out)


def compare(adapted: Path, held_back: Sequence[Sample], fish: int | None) -> dict[str, tuple[float, float]]:
    """Error rates of the shipped and the adapted detector. Give `fish` if the samples are model-labelled.

    Those labels are the shipped detector's own opinion, so they can't judge between the two.
    """
    real, drawn_on_real = tiles_from(held_back, np.random.default_rng(1), 0.2)
    old, new = load_detector(WEIGHTS), load_detector(adapted)
    if fish is None:
        return {"Labelled fish missed or false": (tile_errors(old, real), tile_errors(new, real))}
    frames = held_back[:: -(-len(held_back) // COUNTED_FRAMES)]
    return {
        "Miscount of the real fish": (count_errors(old, frames, fish), count_errors(new, frames, fish)),
        "Drawn fish on this floor missed or false": (
            tile_errors(old, drawn_on_real),
            tile_errors(new, drawn_on_real),
        ),
    }
