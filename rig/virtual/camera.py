"""The virtual tank as one more camera, in real time."""

import time
from collections.abc import Iterator

import numpy as np

from rig.bus.messages import Stimulus
from rig.bus.ring import Ring
from rig.experiment.model import VirtualCamera
from rig.processes.link import Link
from rig.virtual.tank import VirtualTank
from tracker.sources import Frame


class VirtualSource:
    def __init__(self, link: Link) -> None:
        experiment = link.plan.experiment
        assert isinstance(experiment.camera, VirtualCamera) and link.wiring.projected
        self._link, self._projected = link, Ring(link.wiring.projected)
        self._tank = VirtualTank(experiment.fish, experiment.camera.seed)

    def preview(self) -> np.ndarray:
        """A picture of the tank, as soon as the projector has lit it."""
        while (light := self._projected.read_newest()) is None:
            time.sleep(0.005)
        return self._tank.camera.photograph(light)

    def frames(self) -> Iterator[Frame]:
        link, fps = self._link, self._link.plan.fps
        number, field = 0, None
        while not link.stopping.wait(number / fps - link.now()):
            # Like a real camera, it doesn't wait for a busy computer: frames that are past are lost.
            number = max(number, int(link.now() * fps))
            for message in link.bus.drain():
                if isinstance(message, Stimulus):
                    field = message.field
            link.bus.publish(self._tank.swim(number, number / fps, field))
            yield Frame(number, number / fps, self.preview())
            number += 1
