"""A session's pictures in any order, with a quick step forwards and backwards."""

import threading
from collections import OrderedDict

import numpy as np

from rig.export.pictures import Numbered, PictureSource

KEPT_BYTES = 300_000_000
READ_ON = 30  # frames; up to here, decoding on is quicker than seeking
LEAD_IN = 30  # frames before a step backwards, kept for the next ones


class Reel:
    def __init__(self, source: PictureSource, frames: int) -> None:
        self._source, self._frames, self._lock = source, frames, threading.Lock()
        self._kept: OrderedDict[int, np.ndarray] = OrderedDict()
        self._pictures: Numbered = iter(())
        self._read_to = self._asked = -READ_ON - 1

    def picture(self, frame: int) -> np.ndarray | None:
        """None if that frame was never filmed."""
        with self._lock:
            stepping_back, self._asked = self._asked == frame + 1, frame
            if frame in self._kept:
                return self._kept[frame]
            if not 0 < frame - self._read_to <= READ_ON:
                first = max(frame - LEAD_IN * stepping_back, 0)
                self._pictures, self._read_to = self._source(range(first, self._frames)), first - 1
            for self._read_to, image in self._pictures:  # noqa: B020 (they are different attributes)
                self._kept[self._read_to] = image
                if len(self._kept) * image.nbytes > KEPT_BYTES:
                    self._kept.popitem(last=False)
                if self._read_to >= frame:
                    break
            return self._kept.get(frame)
