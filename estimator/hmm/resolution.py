"""The smallest step that rounded data can show.

Zeros and pixel rounding make different fish's speeds exactly equal, and a social state with a vanishing SD
would take those ties for perfect imitation.
"""

import numpy as np

from ..kinematics import Floats

ROUND_OFF = 1e-9  # of the mean; differences below this are arithmetic's, not the data's
BESIDE_ZEROS = 0.01  # of the mean: the least step assumed of data that hold zeros


def smallest_step(lengths: Floats) -> float:
    """The spacing of the grid behind these lengths of 2-D vectors; next to nothing if there is no grid."""
    if not lengths.any():
        return 0.0
    mean = lengths.mean()
    moved = np.sort(lengths[lengths > ROUND_OFF * mean])
    # On a grid of spacing q, squared lengths are whole multiples of q².
    gaps = np.diff(moved**2, prepend=0.0)
    step = min(moved[0], np.sqrt(gaps[gaps > ROUND_OFF * mean**2].min()))
    if len(moved) == len(lengths):
        return float(step)
    # A lens correction or an uneven clock blurs the grid, but still leaves a void between q and √2 q.
    lowest, through_void = np.searchsorted(moved, moved[0] * np.array([1.2, 1.35]))
    if lowest >= 5 and through_void - lowest <= 0.05 * lowest:
        step = moved[lowest // 2]
    return float(max(step, BESIDE_ZEROS * mean))
