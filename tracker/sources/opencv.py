"""Webcams and other cameras that OpenCV can open."""

import math
import time

import cv2

from tracker.sources import Frame, SourceError


class OpenCVDevice:
    def __init__(
        self, device: int, fps: float, size: tuple[int, int] | None, fourcc: str, exposure_ms: float | None
    ) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self._device, self._fps = device, fps
        self._capture = capture = cv2.VideoCapture(device)
        if not capture.isOpened():
            raise SourceError(f"Camera {device} can't be opened. `shoalrig devices` lists those that can.")
        self._v4l2 = capture.getBackendName() == "V4L2"
        capture.set(
            cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*fourcc)
        )  # first: it decides the modes on offer
        if size:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_FPS, fps)
        if exposure_ms:
            self._set_exposure(exposure_ms)
        self._number, self._time_s = -1, math.nan

    def grab(self) -> Frame:
        grabbed, arrival_s = self._capture.grab(), time.perf_counter()
        decoded, image = self._capture.retrieve() if grabbed else (False, None)
        if not decoded or image is None:
            raise SourceError(f"Camera {self._device} stopped delivering pictures. Is it unplugged?")
        # Only V4L2 passes on the driver's own stamp.
        time_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if self._v4l2 else 0.0
        time_s = time_s or arrival_s
        # These cameras don't count their frames, so a long gap is the only sign of a lost one.
        periods = (time_s - self._time_s) * self._fps
        self._number += round(periods) if periods > 1.75 else 1
        self._time_s = time_s
        return Frame(
            self._number, time_s, image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        )

    def close(self) -> None:
        self._capture.release()

    def _set_exposure(self, exposure_ms: float) -> None:
        """V4L2 counts in 0.1 ms, and its manual mode is 1. Windows counts in log2 of seconds."""
        self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, 1 if self._v4l2 else 0)
        value = round(exposure_ms * 10) if self._v4l2 else round(math.log2(exposure_ms / 1000))
        if not self._capture.set(cv2.CAP_PROP_EXPOSURE, value):
            raise SourceError(
                f"Camera {self._device} doesn't let OpenCV set its exposure. Leave out exposure_ms, and set "
                "it in the camera's own software."
            )


def list_devices() -> list[str]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    found = []
    for device in range(10):
        capture = cv2.VideoCapture(device)
        if capture.isOpened():
            width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            found.append(f'kind = "opencv", device = {device}  ({width:.0f}×{height:.0f} by default)')
        capture.release()
    return found
