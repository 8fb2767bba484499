"""The camera and the projector in one process, for looking at what is projected."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice

import numpy as np
import pygame

from rig.bus.ring import Ring
from rig.errors import UserError
from rig.experiment.cameras import open_camera
from rig.experiment.model import Experiment, VirtualCamera
from rig.virtual.light import VirtualLight
from rig.virtual.optics import light_slots, true_calibration
from stimulus.screen import Screen, find_display
from tracker.sources import Frame
from tracker.sources.cameras import SILENT_S, Camera

SETTLE_S = 0.3  # longer than any projector's and camera's delay together
AVERAGED = 4  # frames to a photograph


class Workbench:
    def __init__(self, experiment: Experiment, resources: ExitStack) -> None:
        settings, display = experiment.camera, experiment.projector.display
        self.screen: Screen | None = None  # None if nothing that we draw can reach the tank
        self._light, ring = None, None
        if isinstance(settings, VirtualCamera):
            size = true_calibration().projector_size
            assert size
            ring = Ring(light_slots(settings.display_delay_ms), size[::-1])
            self.screen, self._light = Screen(size, None, headless=True), VirtualLight(ring)
        elif display is not None:
            self.screen = Screen(find_display(display).size, display, headless=False)
        resources.callback(pygame.display.quit)
        self.show(0)

        self._arrivals: deque[tuple[Frame, int]] = deque(maxlen=60)
        self.newest = np.zeros((0, 0), np.uint8)  # the camera's picture, for any thread to look at
        self._done = threading.Event()
        camera = open_camera(experiment, 0, ring)
        self._failure: Exception | None = None
        (filming := threading.Thread(target=self._film, args=(camera,), daemon=True)).start()
        resources.callback(filming.join, SILENT_S)  # a camera that has stalled never lets go
        resources.callback(self._done.set)

    def show(self, picture: np.ndarray | int) -> int:
        """Project a grey picture or one grey level. Returns the time of the flip."""
        if self.screen:
            self.screen.surface.fill("black" if isinstance(picture, np.ndarray) else (picture,) * 3)
            if isinstance(picture, np.ndarray):
                pygame.surfarray.pixels3d(self.screen.surface)[:] = picture.T[..., None]
        return self.flip()

    def flip(self) -> int:
        if not self.screen:
            time.sleep(0.01)
            return time.perf_counter_ns()
        self.screen.wait_for_turn()
        flip_ns = self.screen.flip()
        if self._light:
            self._light.shine(self.screen.surface)
        if self.screen.was_closed():
            raise UserError("The projector's window was closed.")
        return flip_ns

    def frames(self, since_ns: float | None = None) -> Iterator[tuple[Frame, int]]:
        """Each frame from then on (or from now), with its time of arrival. The projector keeps flipping."""
        since_ns, heard_at = since_ns or time.perf_counter_ns(), time.perf_counter()
        while time.perf_counter() - heard_at < 4 * SILENT_S:
            if self._failure:
                raise self._failure
            while self._arrivals:
                frame, arrival_ns = self._arrivals.popleft()
                if arrival_ns > since_ns:
                    yield frame, arrival_ns
                heard_at = time.perf_counter()
            self.flip()
        raise UserError("The camera delivers no pictures.")

    def photograph(self, picture: np.ndarray | int) -> np.ndarray:
        images = [
            frame.image for frame, _ in islice(self.frames(self.show(picture) + SETTLE_S * 1e9), AVERAGED)
        ]
        return np.asarray(np.mean(images, axis=0, dtype=np.float32).round(), np.uint8)

    def _film(self, camera: Camera) -> None:
        try:
            with closing(camera):
                while not self._done.is_set():
                    self._arrivals.append((frame := camera.grab(), time.perf_counter_ns()))
                    self.newest = frame.image
        except Exception as error:
            self._failure = error


@contextmanager
def open_workbench(experiment: Experiment) -> Iterator[Workbench]:
    with ExitStack() as resources:
        yield Workbench(experiment, resources)
