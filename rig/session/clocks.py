"""Stimuli are timed by the computer's clock and frames by the camera's, and in a long trial the two part."""

import numpy as np

from rig.bus.messages import FrameArrived
from rig.session.reader import Session

MOST_DRIFT = 1e-3  # no clock drifts more; such a figure is the jitter of a short trial


def camera_pace(session: Session) -> float:
    """Seconds of the camera's clock in one of the computer's. Both are at 0 as the trial starts."""
    if session.manifest.kind != "live" or session.count(FrameArrived) < 100:
        return 1.0
    frames = session.columns(FrameArrived, "time_s", "arrival_ns")
    first, *_, last = np.array_split(np.column_stack([frames["time_s"], frames["arrival_ns"] / 1e9]), 10)
    gain_s = np.median(np.subtract(*last.T)) - np.median(np.subtract(*first.T))
    drift = gain_s / (last[:, 0].mean() - first[:, 0].mean())
    return float(1 + drift) if abs(drift) < MOST_DRIFT else 1.0
