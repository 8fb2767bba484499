"""Loads a YOLO11 model into ONNX Runtime, and picks the detector that suits it."""

import tempfile
from pathlib import Path

import onnxruntime

from tracker import WEIGHTS, TrackerError
from tracker.detections import Detector
from tracker.frame_detector import FrameDetector
from tracker.tile_detector import TileDetector
from tracker.tiles import TILE

# Named, because the full list also has providers that send the pictures to a server.
GPU_PROVIDERS = ["CUDAExecutionProvider", "DmlExecutionProvider", "MIGraphXExecutionProvider"]


def load_detector(weights: Path = WEIGHTS, threads: int = 1) -> Detector:
    session = _open(_converted(weights) if weights.suffix.lower() == ".pt" else weights, weights)
    if session.get_inputs()[0].shape[1:] == [1, TILE, TILE]:
        return TileDetector(session, threads)
    return FrameDetector(session, weights)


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
