"""When a spare track takes over an identity: that of a lost fish, or one that sits on something false."""

import numpy as np

from tracker.association import assign
from tracker.tracks import MOVED, SPARE

PROVEN_SIGHTINGS = 3
FASTEST = 25.0  # body lengths a second that a lost fish may have covered


def credible(tracks: np.ndarray, body_length: float) -> np.ndarray:
    """Which tracks are on fish: those that have swum, or have looked as much like a fish as the others do."""
    fish = tracks["best_trust"][tracks["identity"] != SPARE]
    usual = np.sort(fish)[len(fish) * 2 // 3] if len(fish) else 1.0
    return (tracks["range"] > MOVED * body_length) | (tracks["best_trust"] > max(usual - 0.17, 0.6))


def hand_over(tracks: np.ndarray, fish: int, time_s: float, body_length: float) -> np.ndarray:
    """The tracks with identities moved to the spares that deserve them. Their old holders are dropped."""
    is_spare = tracks["identity"] == SPARE
    proven = np.flatnonzero(
        is_spare & (tracks["seen_at"] == time_s) & (tracks["sightings"] >= PROVEN_SIGHTINGS)
    )
    if not len(proven):
        return tracks
    holders = np.flatnonzero(~is_spare)
    holder, spare = tracks[holders][:, None], tracks[proven][None]
    distance = np.linalg.norm(holder["pose"][..., 1, :] - spare["pose"][..., 1, :], axis=2) / body_length
    unseen_s = time_s - holder["seen_at"]
    alive = credible(tracks, body_length)[proven][None]

    # What was already in view beside a fish is not that fish, unless the fish stays away for long.
    newcomer = (spare["born_at"] > holder["seen_at"] - 0.15) | (unseen_s > 1.0)
    returned = (unseen_s > 0) & newcomer & alive & (distance < 1 + FASTEST * unseen_s)
    never_moved = (holder["range"] < MOVED * body_length) & (spare["range"] > 2 * body_length)
    never_moved |= alive & ~credible(tracks, body_length)[holders][:, None]
    # A weak track beside a sure spare is on a ghost of it. Further off, the spare must stay sure for longer.
    outclassed = (
        alive & (spare["trust"] > holder["trust"] + 0.3) & ((distance < 1.2) | (spare["sightings"] > 15))
    )
    cost = np.where(returned, distance, np.where(never_moved | outclassed, 1e3 + distance, np.inf))
    replaced, heirs = assign(cost, 1e4)
    tracks["identity"][proven[heirs]] = tracks["identity"][holders[replaced]]

    others = np.delete(proven, heirs)
    others = others[np.delete(alive[0], heirs)][: fish - len(holders)]
    tracks["identity"][others] = len(holders) + np.arange(len(others))  # fish never seen before
    return np.delete(tracks, holders[replaced])
