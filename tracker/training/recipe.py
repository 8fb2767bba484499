"""Build, train and export the detector, from a seed and drawn fish alone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxslim
import torch
from torch import nn
from ultralytics.nn.modules import Conv
from ultralytics.nn.tasks import PoseModel
from ultralytics.utils import YAML
from ultralytics.utils.export.engine import torch2onnx

from tracker import WEIGHTS
from tracker.tiles import TILE, normalise
from tracker.training.loss import pose_loss

ARCHITECTURE = Path(__file__).with_name("yolo11-fish-pose.yaml")
BATCH = 48


def build_model(seed: int) -> PoseModel:
    torch.manual_seed(seed)
    model = PoseModel(YAML.load(ARCHITECTURE), ch=1, verbose=False)
    # The stock head spends most on boxes, which we never read. Move that to the keypoints.
    head = model.model[-1]
    features = head.cv4[0][0].conv.in_channels
    head.cv2[0] = nn.Conv2d(features, 4, 1)
    head.cv4[0] = nn.Sequential(Conv(features, 24, 3), Conv(24, 24, 1), nn.Conv2d(24, head.nk, 1))
    return model


def shipped_model() -> PoseModel:
    model = build_model(0)
    model.load_state_dict(torch.load(WEIGHTS.with_suffix(".pt"), weights_only=True))
    return model


def train(
    model: PoseModel,
    tiles: np.ndarray,
    keypoints: np.ndarray,
    steps: int,
    rate: float,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Train the model in place, yielding the loss of each step."""
    model.to(memory_format=torch.channels_last).train()  # a quarter faster on a CPU
    kernels = [p for p in model.parameters() if p.ndim > 1]
    others = [p for p in model.parameters() if p.ndim <= 1]
    optimiser = torch.optim.AdamW(
        [{"params": kernels, "weight_decay": 0.03}, {"params": others, "weight_decay": 0.0}], fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=steps, pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    for _ in range(steps):
        chosen = rng.integers(len(tiles), size=BATCH)
        pictures, truth = _mirror(tiles[chosen], keypoints[chosen], rng)
        batch = torch.from_numpy(normalise(pictures)).to(memory_format=torch.channels_last)
        loss = pose_loss(model(batch), torch.from_numpy(truth), model.stride)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(kernels + others, 5.0, foreach=True)
        optimiser.step()
        schedule.step()
        yield loss.item()


def export(model: PoseModel, path: Path) -> None:
    """Write ONNX that takes any number of tiles and gives (tiles, box + confidence + keypoints, cells)."""
    model = model.to(memory_format=torch.contiguous_format).eval().fuse(verbose=False)
    model.model[-1].export = True
    example = torch.zeros(2, 1, TILE, TILE)
    model(example)  # fixes the anchor grid, so that it is exported as a constant
    torch2onnx(model, example, path, opset=17, dynamic={"images": {0: "tiles"}, "output0": {0: "tiles"}})
    onnx.save(onnxslim.slim(onnx.load(path)), path)


def _mirror(
    tiles: np.ndarray, keypoints: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """One of a square's eight symmetries."""
    if rng.random() < 0.5:
        tiles, keypoints = tiles.transpose(0, 2, 1), keypoints[..., ::-1]
    keypoints = keypoints.copy()
    for coordinate, axis in ((0, 2), (1, 1)):
        if rng.random() < 0.5:
            tiles = np.flip(tiles, axis)
            keypoints[..., coordinate] = TILE - 1 - keypoints[..., coordinate]
    return np.ascontiguousarray(tiles), keypoints
