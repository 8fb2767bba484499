"""The windows of a session's own estimator. What is drawn at a frame is the window that is centred on it."""

import msgspec
import numpy as np

from estimator.network import NetworkSettings, fit_network
from rig.session.manifest import Manifest


def recorded_settings(manifest: Manifest) -> NetworkSettings:
    return msgspec.convert(manifest.experiment["estimator"], NetworkSettings)


def window_delay(manifest: Manifest) -> int:
    """Frames from a window's centre to its end."""
    empty = fit_network(
        np.zeros((1, 1, 2)), manifest.fps, settings=recorded_settings(manifest), units_per_cm=1
    )
    return round(empty.delay_s * manifest.fps)
