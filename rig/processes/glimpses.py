"""Lets the console see a tracked frame, when it asks for one. Unasked, this costs a look at one number."""

from itertools import count

import numpy as np

from rig.bus.messages import Glimpse, Tracks
from rig.processes.link import Link


class Glimpses:
    def __init__(self, link: Link) -> None:
        self._bus, self._ring, self._numbers = link.bus, link.wiring.glimpses, count()

    def offer(self, image: np.ndarray, tracks: Tracks) -> None:
        if self._ring.take_request():
            self._ring.write(number := next(self._numbers), image)
            self._bus.publish(Glimpse(picture=number, time_s=tracks.time_s, positions_px=tracks.positions_px))
