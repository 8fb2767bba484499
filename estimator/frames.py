"""Seconds as frames, and what else settings need. It loads no numba, so that reading them is quick."""

import math

JUMP_FACTOR = 6.0


def check_fps(fps: float) -> None:
    if not 0 < fps < math.inf:
        raise ValueError(f"fps must be a positive number, not {fps}")


def whole_frames(seconds: float, fps: float) -> int:
    """The nearest number of frames, with halves rounded up."""
    return math.floor(seconds * fps + 0.501)


def smoothing_frames(smoothing_s: float, fps: float) -> int:
    """How many frames are averaged; 1 is no smoothing."""
    return max(1, whole_frames(smoothing_s, fps))
