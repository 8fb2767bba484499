"""An OpenCV camera, with a scripted stand-in for the device."""

import cv2
import numpy as np
import pytest

from tracker.sources import SourceError
from tracker.sources.opencv import OpenCVDevice


class Webcam:
    def __init__(self, stamps_ms, backend="V4L2", refuses=()):
        self.stamps_ms, self.backend, self.refuses, self.settings = iter(stamps_ms), backend, refuses, {}

    def isOpened(self):
        return True

    def getBackendName(self):
        return self.backend

    def set(self, setting, value):
        self.settings[setting] = value
        return setting not in self.refuses

    def get(self, setting):
        assert setting == cv2.CAP_PROP_POS_MSEC
        return self.stamp_ms

    def grab(self):
        self.stamp_ms = next(self.stamps_ms, None)
        return self.stamp_ms is not None

    def retrieve(self):
        return True, np.full((48, 64, 3), 90, np.uint8)


def plug_in(monkeypatch, webcam, exposure_ms=None):
    monkeypatch.setattr(cv2, "VideoCapture", lambda device: webcam)
    return OpenCVDevice(0, 50, (64, 48), "MJPG", exposure_ms)


def test_frames_carry_the_drivers_times_and_a_gap_counts_as_lost_frames(monkeypatch):
    device = plug_in(monkeypatch, Webcam([1000, 1020, 1047, 1060, 1120]))
    frames = [device.grab() for _ in range(5)]
    assert [frame.number for frame in frames] == [0, 1, 2, 3, 6]
    assert frames[-1].time_s == 1.12 and frames[-1].image.shape == (48, 64)
    with pytest.raises(SourceError, match="unplugged"):
        device.grab()


@pytest.mark.parametrize(("backend", "value"), [("V4L2", 83), ("DSHOW", -7)])
def test_the_format_is_set_first_and_the_exposure_in_the_backends_unit(monkeypatch, backend, value):
    plug_in(monkeypatch, webcam := Webcam([], backend), exposure_ms=8.33)
    assert next(iter(webcam.settings)) == cv2.CAP_PROP_FOURCC
    assert webcam.settings[cv2.CAP_PROP_EXPOSURE] == value


def test_an_exposure_that_cannot_be_set_is_not_passed_over(monkeypatch):
    with pytest.raises(SourceError, match="exposure"):
        plug_in(monkeypatch, Webcam([], refuses=[cv2.CAP_PROP_EXPOSURE]), exposure_ms=8.33)
