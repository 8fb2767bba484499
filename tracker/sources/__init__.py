"""Where frames come from."""

from typing import NamedTuple

import numpy as np

from tracker import TrackerError


class Frame(NamedTuple):
    number: int  # counts the source's frames from 0, lost ones too
    time_s: float  # by the source's own clock
    image: np.ndarray  # 8-bit grey


class SourceError(TrackerError):
    """A camera or a file can't deliver frames."""
