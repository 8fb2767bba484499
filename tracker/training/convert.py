"""A lab's own Ultralytics checkpoint as ONNX."""

import logging
import shutil
from pathlib import Path

from ultralytics import YOLO
from ultralytics.utils import LOGGER

from tracker import TrackerError


def convert_to_onnx(weights: Path, scratch: Path) -> Path:
    """Works on a copy, since Ultralytics writes beside the checkpoint, over any ONNX file of that name."""
    LOGGER.setLevel(logging.ERROR)
    try:
        copy = shutil.copy(
            weights, scratch / "model.pt"
        )  # given a missing file, Ultralytics would download one
        return Path(YOLO(copy).export(format="onnx", device="cpu"))
    except Exception as error:  # PyTorch, pickle and Ultralytics each have their own
        raise TrackerError(f"{weights} can't be loaded as an Ultralytics model: {error}") from None
