"""Remake the shipped detector: `python -m tracker.training FOLDER`. It takes about an hour on one core."""

from pathlib import Path

import numpy as np
import torch
import typer
from rich.progress import track

from tracker import WEIGHTS
from tracker.training.recipe import build_model, export, train
from tracker.training.scenes import draw_tiles

SEED = 0
TILES = 130_000
STEPS = 27_000
RATE = 5e-3


def main(folder: Path) -> None:
    """Train the detector on drawn fish, and write its ONNX file and its PyTorch weights to a new FOLDER."""
    folder.mkdir(parents=True)
    torch.set_num_threads(1)  # more gain little on so small a model, and change the rounding
    rng = np.random.default_rng(SEED)
    model = build_model(SEED)
    print(f"Drawing {TILES:,} tiles", flush=True)
    steps = train(model, *draw_tiles(TILES, rng), STEPS, RATE, rng)
    for step, loss in enumerate(track(steps, "Training", STEPS)):
        if step % 500 == 0:
            print(f"step {step}: loss {loss:.2f}", flush=True)
    torch.save(model.state_dict(), folder / WEIGHTS.with_suffix(".pt").name)
    export(model, folder / WEIGHTS.name)


if __name__ == "__main__":
    typer.run(main)
