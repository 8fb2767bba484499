"""A lab's own Ultralytics detect or pose model. It was trained on whole frames, so it is shown those."""

import ast
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from tracker import TrackerError
from tracker.detections import NOTHING, Detections
from tracker.poses import pose_in_box, pose_of_keypoints

LEAST_CONFIDENCE = 0.1
SAME_BOX = 0.7  # Ultralytics' own overlap limit
PADDING = 114  # the grey that Ultralytics trains with


class FrameDetector:
    def __init__(self, session: onnxruntime.InferenceSession, name: Path) -> None:
        facts = session.get_modelmeta().custom_metadata_map
        if facts.get("task") not in ("detect", "pose"):
            raise TrackerError(f"{name} is not an Ultralytics detect or pose model.")
        if facts.get("end2end") == "True" or "'nms': True" in facts.get("args", ""):
            raise TrackerError(f"{name} has its own box suppression. Export a YOLO11 model with nms=False.")
        self._session, self.provider = session, session.get_providers()[0]
        self._input = session.get_inputs()[0]
        self._size = ast.literal_eval(facts["imgsz"])
        self._classes = len(ast.literal_eval(facts["names"]))
        self._keypoints = ast.literal_eval(facts.get("kpt_shape", "[0, 2]"))
        self._last: tuple[np.ndarray | None, Detections] = None, NOTHING

    def detect(self, image: np.ndarray, centres: np.ndarray, body_length: float) -> Detections:
        if image is not self._last[0]:  # a survey asks about one picture many times
            self._last = image, self._find(image)
        return self._last[1]

    def _find(self, image: np.ndarray) -> Detections:
        scale = min(np.divide(self._size, image.shape))
        small = cv2.resize(image, None, fx=scale, fy=scale)
        top, left = np.subtract(self._size, small.shape) // 2
        boxed = np.full((1, self._input.shape[1], *self._size), PADDING / 255, np.float32)
        boxed[:, :, top : top + small.shape[0], left : left + small.shape[1]] = small / np.float32(255)
        cells = self._session.run(None, {self._input.name: boxed})[0][0].T.astype(float)

        confidence = cells[:, 4 : 4 + self._classes].max(axis=1)
        boxes = np.column_stack([cells[:, :2] - cells[:, 2:4] / 2 - (left, top), cells[:, 2:4]]) / scale
        kept = np.array(
            cv2.dnn.NMSBoxes(boxes.tolist(), confidence.tolist(), LEAST_CONFIDENCE, SAME_BOX), int
        )
        if not len(kept):
            return NOTHING
        if self._keypoints[0] < 2:
            return Detections(np.array([pose_in_box(image, box) for box in boxes[kept]]), confidence[kept])
        points = cells[kept, 4 + self._classes :].reshape(len(kept), *self._keypoints)[..., :2]
        return Detections(pose_of_keypoints((points - (left, top)) / scale - 0.5), confidence[kept])
