"""The light between the projector and the virtual camera, which may be in different processes."""

import time
from itertools import count

import numpy as np
import pygame

from rig.bus.ring import Ring
from stimulus.screen import grey_pixels


class VirtualLight:
    def __init__(self, ring: Ring) -> None:
        self._ring, self._numbers = ring, count()

    def shine(self, surface: pygame.Surface) -> None:
        self._ring.write(next(self._numbers), grey_pixels(surface))

    def look(self, delay_ms: float) -> np.ndarray:
        """The picture that was flipped at least `delay_ms` ago. Waits for the projector's first."""
        while (picture := self._ring.read_newest(time.perf_counter_ns() - round(delay_ms * 1e6))) is None:
            time.sleep(0.002)
        return picture
