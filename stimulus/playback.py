"""Another trial's stimulus, shown again as a yoked control."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from stimulus.fields import Field, Patch


class Playback(NamedTuple):
    times: Sequence[float]  # from the start of the condition
    fields: Sequence[Field]

    def at(self, time_s: float) -> Field:
        last = max(bisect_right(self.times, time_s) - 1, 0)
        field = self.fields[last].advanced(time_s - self.times[last])  # the two trials' flips don't line up
        return msgspec.structs.replace(field, target=None) if isinstance(field, Patch) else field
