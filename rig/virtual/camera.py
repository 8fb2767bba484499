"""The virtual tank as one more camera, in real time."""

import math
import time

import cv2
import numpy as np

from rig.experiment.model import VirtualCamera
from rig.virtual.light import VirtualLight
from rig.virtual.tank import VirtualTank
from stimulus.fields import Field
from tracker.sources import Frame

COLOUR_CYCLE_HZ = 119.0  # a colour wheel that turns twice a refresh, not quite in step with the camera
FLICKER = 0.3  # of the projector's light, in a very short exposure


class VirtualDevice:
    def __init__(self, settings: VirtualCamera, fish: int, light: VirtualLight) -> None:
        """With no fish, the tank is empty, as for calibrating."""
        self._settings, self._light, self._stocked = settings, light, fish > 0
        self._tank = VirtualTank(max(fish, 1), settings)
        self.field: Field | None = None  # what the fish respond to
        self.truth = self._tank.swim(-1, 0.0, None)  # of the last frame
        self._photograph(0.0)  # loads the compiled code
        self._start = time.perf_counter()

    def grab(self) -> Frame:
        fps = self._settings.fps
        # Like a real camera, it doesn't wait for a busy computer: frames that are past are lost.
        number = max(self.truth.frame + 1, int((time.perf_counter() - self._start) * fps))
        time.sleep(max(self._start + number / fps - time.perf_counter(), 0))
        self.truth = self._tank.swim(number, number / fps, self.field)
        return Frame(number, number / fps, self._photograph(number / fps))

    def close(self) -> None:
        pass

    def _photograph(self, time_s: float) -> np.ndarray:
        projected = self._light.look(self._settings.display_delay_ms)
        if exposure_ms := self._settings.exposure_ms:
            depth = FLICKER * abs(np.sinc(exposure_ms / 1000 * COLOUR_CYCLE_HZ))
            gain = 1 - depth * (1 + math.sin(math.tau * COLOUR_CYCLE_HZ * time_s)) / 2
            projected = cv2.convertScaleAbs(projected, alpha=gain)
        return self._tank.camera.photograph(projected, self._stocked)
