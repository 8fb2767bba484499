"""Loads a YOLO11 model into ONNX Runtime, and picks the detector that suits it."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime

from tracker import LONGEST_SIDE_PX, WEIGHTS, TrackerError
from tracker.detections import Detector
from tracker.frame_detector import FrameDetector
from tracker.tile_detector import TileDetector
from tracker.tiles import FISH_LENGTH, TILE

# Named, because the full list also has providers that send the pictures to a server.
GPU_PROVIDERS = ["CUDAExecutionProvider", "DmlExecutionProvider", "MIGraphXExecutionProvider"]
LARGEST_MB = 1000


def load_detector(weights: Path = WEIGHTS, threads: int = 1) -> Detector:
    if weights.is_file() and weights.stat().st_size > LARGEST_MB * 1e6:
        raise TrackerError(f"{weights} is too large: the limit for a model is {LARGEST_MB:,} MB.")
    session = _open(_converted(weights) if weights.suffix.lower() == ".pt" else weights, weights)
    try:
        detector = _detector(session, weights, threads)
        if weights != WEIGHTS:  # better to fail here than in a trial's first frame
            detector.detect(np.zeros((TILE, TILE), np.uint8), np.full((1, 2), TILE / 2), FISH_LENGTH)
    except TrackerError:
        raise
    except Exception as error:  # a model can take and give arrays of any shape
        raise TrackerError(f"{weights} doesn't work as a YOLO11 detector: {error!r}") from None
    return detector


def _detector(session: onnxruntime.InferenceSession, name: Path, threads: int) -> Detector:
    if session.get_inputs()[0].shape[1:] == [1, TILE, TILE]:
        return TileDetector(session, threads)
    sides = re.findall(r"\d+", session.get_modelmeta().custom_metadata_map.get("imgsz", ""))
    if any(int(side) > LONGEST_SIDE_PX for side in sides):
        raise TrackerError(f"{name} takes pictures beyond the limit of {LONGEST_SIDE_PX} pixels a side.")
    return FrameDetector(session, name)


def _open(model: Path | bytes, name: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [provider for provider in GPU_PROVIDERS if provider in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(model, options, providers=[*providers, "CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise TrackerError(f"{name} can't be loaded as an ONNX model: {error}") from None


def _converted(weights: Path) -> bytes:
    try:
        from tracker.training.convert import convert_to_onnx
    except ImportError:
        raise TrackerError(
            f"{weights} needs PyTorch. Install shoalrig's `train` extra, or export the model to ONNX."
        ) from None
    with tempfile.TemporaryDirectory() as scratch:
        return convert_to_onnx(weights, Path(scratch)).read_bytes()
