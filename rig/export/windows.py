"""The windows of a session's own estimator. What is drawn at a frame is the window that is centred on it."""

import numpy as np

from estimator.network import NetworkSettings, fit_network
from rig.session.manifest import Manifest


def window_delay(manifest: Manifest) -> int:
    """Frames from a window's centre to its end."""
    settings = manifest.settings(NetworkSettings, "estimator")
    empty = fit_network(np.zeros((1, 1, 2)), manifest.fps, settings=settings, units_per_cm=1)
    return round(empty.delay_s * manifest.fps)
