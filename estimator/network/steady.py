"""A scene at the nominal frame rate, for what counts in rows: time averages, time shifts and turns."""

import numpy as np
from numpy.typing import NDArray

from ..kinematics import Floats
from .scene import Scene
from .settings import Timing


def frames_stood_for(times: Floats, timing: Timing) -> NDArray[np.int64]:
    """Each frame stands for those dropped just before it too, unless the gap outlasts the smoothing."""
    periods = np.rint(np.diff(times, prepend=times[:1]) * timing.fps).astype(np.int64)
    return np.where((periods > 1) & (periods <= max(timing.span, 2)), periods, 1)


def steady(scene: Scene, timing: Timing) -> Scene:
    """The scene with each row repeated in place of the frames that it stands for."""
    counts = frames_stood_for(scene.times, timing)
    if (counts == 1).all():
        return scene
    times = np.interp(np.arange(counts.sum()), counts.cumsum() - 1, scene.times)
    return Scene(times, *(np.repeat(part, counts, axis=0) for part in scene[1:]))
