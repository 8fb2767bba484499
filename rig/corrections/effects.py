"""What corrections do to tracks and to encounters."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from calibration import Calibration
from rig.bus.messages import Encounter
from rig.corrections.log import Correction, Exclude, Move, Pair, Swap


def correct_tracks(
    frames: np.ndarray,
    per_fish: Mapping[str, np.ndarray],
    corrections: Iterable[Correction],
    calibration: Calibration,
) -> None:
    """In place. `per_fish` holds the arrays of `Tracks`, with a row for each of `frames`."""
    for correction in corrections:
        first = np.searchsorted(frames, correction.frame)
        if isinstance(correction, Swap):
            pair = [correction.fish - 1, correction.other - 1]
            for values in per_fish.values():
                values[first:, pair] = values[first:, pair[::-1]]
        elif isinstance(correction, Move):
            cell = slice(first, np.searchsorted(frames, correction.frame, "right")), correction.fish - 1
            point = np.array([[correction.x_px, correction.y_px]])
            per_fish["positions_px"][cell] = point
            per_fish["positions"][cell] = calibration.camera_to_tank(point)
            per_fish["headings"][cell] = np.nan  # it was that of whatever the tracker had found
            per_fish["confidence"][cell] = 1
        elif isinstance(correction, Exclude):
            rows = slice(first, np.searchsorted(frames, correction.last_frame, "right"))
            who = slice(None) if correction.fish is None else correction.fish - 1
            for name in ("positions_px", "positions", "headings"):
                per_fish[name][rows, who] = np.nan
            per_fish["confidence"][rows, who] = 0


def correct_encounters(encounters: Iterable[Encounter], corrections: Sequence[Correction]) -> list[Encounter]:
    """With their fish renamed. One in which a person has swapped or confirmed the two is in no doubt."""
    pairs = [correction for correction in corrections if isinstance(correction, Pair)]
    corrected = []
    for each in encounters:
        two, doubt = {each.fish, each.other}, each.doubt
        for pair in pairs:
            a, b = pair.fish - 1, pair.other - 1
            if two == {a, b} and each.first_frame <= pair.frame <= each.last_frame:
                doubt = 0.0
            elif isinstance(pair, Swap) and pair.frame <= each.frame:
                two = {{a: b, b: a}.get(fish, fish) for fish in two}
        corrected.append(replace(each, fish=min(two), other=max(two), doubt=doubt))
    return corrected
