"""Frames in, identified fish out: sources, the YOLO11 detector, association and training."""

import os
from pathlib import Path

WEIGHTS = Path(__file__).parent / "weights" / "yolo11-fish-pose.onnx"
LONGEST_SIDE_PX = 8192  # of any picture

# ONNX Runtime reads this when it is imported, and would otherwise report usage to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class TrackerError(Exception):
    """Something that the user gave can't be used. The message is meant for them."""
