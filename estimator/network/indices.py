"""The paper's indices (its equations 3 to 6, and H_stim), from the weights."""

import math
from typing import NamedTuple

import numpy as np

from ..kinematics import Floats, kernel


class Indices(NamedTuple):
    """One value for each frame; NaN where undefined."""

    s_att: Floats  # sum of all edges
    s_stim: Floats  # sum of the stimulus weights
    s_auto: Floats  # sum of the autonomous weights
    h_influ: Floats  # evenness of influence, from the first frame to this one
    h_stim: Floats  # evenness of the stimulus weights, likewise
    h_influ_recent: Floats  # the same two over the trailing horizon
    h_stim_recent: Floats


@kernel
def compute_indices(
    times: Floats, weights: Floats, stimulus_weights: Floats, recent_s: float, shares: Floats
) -> tuple[Floats, Floats]:
    """Each fish's influence, and the rows of `Indices`, for weights that belong to the last of `times`.

    `shares` (len(times), 2, fish) is the running sum of each fish's share of the influence and of the
    stimulus weights. Its earlier rows are read, and the rest filled.
    """
    frames, fish = stimulus_weights.shape
    influence, indices = np.zeros((frames, fish)), np.empty((7, frames))
    for k in range(frames):
        t = len(times) - frames + k
        s_att = s_stim = s_auto = 0.0
        for j in range(fish):
            for i in range(fish):
                if i != j:
                    influence[k, j] += weights[k, i, j]
            if fish == 1:
                influence[k, j] = math.nan
            s_att += influence[k, j]
            s_stim += stimulus_weights[k, j]
            s_auto += weights[k, j, j]
        if fish > 1 and math.isnan(s_att):  # the other terms take up a missing fish's pull
            s_stim = s_auto = math.nan
        indices[0, k], indices[1, k], indices[2, k] = s_att, s_stim, s_auto

        for j in range(fish):
            shares[t, 0, j] = influence[k, j] / s_att if s_att > 0 else 0.0
            shares[t, 1, j] = stimulus_weights[k, j] / s_stim if s_stim > 0 else 0.0
            if t:
                shares[t, 0, j] += shares[t - 1, 0, j]
                shares[t, 1, j] += shares[t - 1, 1, j]
        before = np.searchsorted(times, times[t] - recent_s + 1e-6) - 1
        for kind in range(2):
            indices[3 + kind, k] = _entropy(shares, kind, -1, t)
            indices[5 + kind, k] = _entropy(shares, kind, before, t)
    return influence, indices


@kernel
def _entropy(shares: Floats, kind: int, before: int, last: int) -> float:
    """Entropy, in base N, of the mean shares in the frames after `before`, up to `last`."""
    fish = shares.shape[2]
    total = weighted = 0.0
    for j in range(fish):
        share = shares[last, kind, j] - (shares[before, kind, j] if before >= 0 else 0.0)
        if share > 0:
            total += share
            weighted += share * math.log(share)
    if total == 0 or fish == 1:
        return math.nan
    return min(max((math.log(total) - weighted / total) / math.log(fish), 0.0), 1.0)


def component_shares(weights: Floats, stimulus_weights: Floats) -> Floats:
    """(frames, fish, 3) each fish's coordination, stimulus and autonomous shares, which sum to 1.

    Without a stimulus its share is NaN, and the other two sum to 1.
    """
    own = np.eye(weights.shape[1], dtype=bool)
    parts = np.stack([np.where(own, 0.0, weights).sum(axis=2), stimulus_weights, weights[:, own]], axis=-1)
    total = parts[..., 0] + np.nan_to_num(parts[..., 1]) + parts[..., 2]
    return parts / np.where(total > 0, total, np.nan)[..., None]
