"""When a spare track takes over an identity: that of a lost fish, or one that sits on something false."""

import numpy as np

from tracker.association import assign
from tracker.tracks import SPARE

PROVEN_SIGHTINGS = 3
FASTEST = 25.0  # body lengths a second that a lost fish may have covered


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
    alive = (spare["range"] > 0.3 * body_length) | (spare["trust"] > 0.8)

    # What was already in view beside a fish is not that fish, unless the fish stays away for long.
    newcomer = (spare["born_at"] > holder["seen_at"] - 0.15) | (unseen_s > 1.0)
    returned = (unseen_s > 0) & newcomer & alive & (distance < 1 + FASTEST * unseen_s)
    never_moved = (holder["range"] < 0.3 * body_length) & (spare["range"] > 2 * body_length)
    outclassed = (spare["sightings"] > 15) & alive & (spare["trust"] > holder["trust"] + 0.3)
    cost = np.where(returned, distance, np.where(never_moved | outclassed, 1e3 + holder["trust"], np.inf))
    replaced, heirs = assign(cost, 2e3)
    tracks["identity"][proven[heirs]] = tracks["identity"][holders[replaced]]

    others = np.delete(proven, heirs)
    others = others[np.delete(alive[0], heirs)][: fish - len(holders)]
    tracks["identity"][others] = len(holders) + np.arange(len(others))  # fish never seen before
    return np.delete(tracks, holders[replaced])
