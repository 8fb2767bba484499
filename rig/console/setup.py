"""The Set-up view: the picture for focus and exposure, the arena by clicking, and the calibration."""

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np

from calibration.fitting import calibrate_camera
from rig.console.address import open_door
from rig.console.scenery import as_jpeg
from rig.console.server import serve
from rig.errors import MISTAKES, UserError
from rig.experiment.model import Tank

Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e7)]
Work = Callable[[Tank], Iterator[str | np.ndarray]]  # yields what to tell the user, and the picture to check


class SetupView:
    """`look` gives the picture at a time of the footage, or the camera's newest if there is no duration."""

    def __init__(
        self, title: str, tank: Tank, look: Callable[[float], np.ndarray], duration_s: float | None = None
    ) -> None:
        self._title, self._tank, self._look, self._duration_s = title, tank, look, duration_s
        self._size = look(0).shape[1::-1]
        self._jobs: SimpleQueue[Tank] = SimpleQueue()
        self._finished, self._busy = threading.Event(), False
        self._lines: list[str] = []
        self._error: str | None = None
        self._check: bytes | None = None

    def attend(self, work: Work, idle: Callable[[], object], headless: bool) -> None:
        """Serve the page until its user is done. The work is done in this thread, which owns the screen."""
        calls = self.describe, self.picture, self.fit, self.calibrate, self.outcome, self.finish
        serve(open_door(headless), "setup", calls)
        print("Click the arena there, and press Done when you have finished.", flush=True)
        while not self._finished.is_set():
            idle()
            if not self._jobs.empty():
                self._do(work, self._jobs.get())
        if self._check is None:
            raise UserError(self._error or "Nothing was calibrated.")

    def describe(self) -> dict[str, Any]:
        return {"title": self._title, "tank": self._tank, "size": self._size, "duration_s": self._duration_s}

    def picture(self, time_s: Seconds) -> dict[str, Any]:
        image = self._look(time_s)
        counts = np.bincount(image[::4, ::4].ravel(), minlength=256)
        # Smoothed first, or the sensor's noise would pass for detail.
        edges = cv2.Laplacian(cv2.GaussianBlur(image, (5, 5), 0), cv2.CV_16S, ksize=3)
        return {
            "picture": as_jpeg(image),
            "histogram": counts.reshape(64, 4).sum(axis=1),
            "saturated": counts[254:].sum() / counts.sum(),
            "sharpness": 100 * cv2.meanStdDev(edges)[1].item() / max(cv2.mean(image)[0], 1),
        }

    def fit(self, tank: Tank) -> dict[str, Any]:
        """The wall and the scale that these points give, before any lens is allowed for."""
        arena = tank.arena()
        calibration = calibrate_camera(self._size, arena, np.array(tank.outline_px), None)
        outline = calibration.tank_to_camera(arena.outline())
        px_per_cm = np.sqrt(cv2.contourArea(outline.astype(np.float32)) / arena.area)
        return {"outline": outline, "px_per_cm": px_per_cm}

    def calibrate(self, tank: Tank) -> None:
        if self._busy:
            raise UserError("A calibration is under way.")
        self.fit(tank)
        self._tank, self._busy, self._lines, self._error, self._check = tank, True, [], None, None
        self._jobs.put(tank)

    def outcome(self) -> dict[str, Any]:
        return {"busy": self._busy, "lines": self._lines, "error": self._error, "picture": self._check}

    def finish(self) -> None:
        threading.Timer(0.3, self._finished.set).start()  # once the page has its answer

    def _do(self, work: Work, tank: Tank) -> None:
        try:
            for step in work(tank):
                if isinstance(step, str):
                    self._lines.append(step)
                    print(step, flush=True)
                else:
                    self._check = as_jpeg(step)
        except (*MISTAKES, OSError) as error:
            self._error = str(error)
        self._busy = False
