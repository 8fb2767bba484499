"""What any detector finds, and what the tracker asks of one."""

from typing import NamedTuple, Protocol

import numpy as np


class Detections(NamedTuple):
    keypoints: np.ndarray  # (detections, 3, 2): head, centre and tail, in pixels of the picture
    confidence: np.ndarray  # (detections,), from 0 to 1, falling

    def select(self, which: np.ndarray | slice) -> "Detections":
        return Detections(self.keypoints[which], self.confidence[which])

    def lengths(self) -> np.ndarray:
        return np.linalg.norm(np.diff(self.keypoints, axis=1), axis=2).sum(axis=1)


NOTHING = Detections(np.empty((0, 3, 2)), np.empty(0))


class Detector(Protocol):
    provider: str  # ONNX Runtime's name for the hardware that runs it

    def detect(self, image: np.ndarray, centres: np.ndarray, body_length: float) -> Detections:
        """At least the fish near `centres`, each reported once."""
