"""Which tracks are on fish, and when a spare takes over the identity of a lost fish or of a false track."""

import numpy as np

from tracker.association import assign
from tracker.likeness import SOME_TRUST, SWUM
from tracker.tracks import MOVED, SPARE, WATCH_S, predict

PROVEN_SIGHTINGS = 3
FASTEST = 25.0  # body lengths a second that a lost fish may have covered
SETTLED_S = 0.25
TANGLE_RISK = 0.15
BLINK_S = 0.2  # for shorter gaps, the assignment itself knows the risk of a swap


def credible(tracks: np.ndarray, body_length: float) -> np.ndarray:
    """Which tracks are on fish: those that have swum, or have looked as much like a fish as the others do."""
    moved = tracks["range"] > MOVED * body_length
    return moved if moved.all() else moved | (tracks["best_trust"] > _least_trust(tracks))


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
    ways = predict(tracks[holders], time_s)[:, None, 1] - spare["pose"][..., 1, :]
    distance = np.linalg.norm(ways, axis=2) / body_length
    unseen_s = time_s - holder["seen_at"]
    believed = credible(tracks, body_length)
    alive = believed[proven][None]
    # A hand moves too, so only looks can vouch for a fish that turns up out of nowhere.
    swum = spare["range"] > SWUM * body_length
    sure = spare["trust"] > np.where(swum, SOME_TRUST, _least_trust(tracks))
    # Right beside a fish, a spare is more often a second detection of it, or that fish leaving a tangle.
    room = np.where(time_s - spare["born_at"] < SETTLED_S, 1.0, 0.4)
    apart = ((distance > room) | (unseen_s > 0)).all(axis=0)

    # What was already in view beside a fish is not that fish, unless the fish stays away for long.
    newcomer = np.where(unseen_s > 1.0, apart, spare["born_at"] > holder["seen_at"] - 0.15)
    returned = (
        (unseen_s > 0)
        & (distance < 1 + FASTEST * unseen_s)
        & newcomer
        & np.where(unseen_s < WATCH_S, alive, sure)
    )
    never_moved = (holder["range"] < MOVED * body_length) & swum & sure
    never_moved |= alive & ~believed[holders][:, None]
    # A weak track beside a sure spare is on a ghost of it. Further off, the spare must stay sure for longer.
    outclassed = (
        alive & (spare["trust"] > holder["trust"] + 0.3) & ((distance < 1.2) | (spare["sightings"] > 15))
    )
    outclassed &= unseen_s < WATCH_S
    surprise = _surprise_of_return(distance, unseen_s)
    cost = np.where(returned, surprise, np.where(never_moved | outclassed, 1e3 + distance, np.inf))
    replaced, heirs = assign(cost, 1e4)
    tracks["identity"][proven[heirs]] = tracks["identity"][holders[replaced]]

    others = np.delete(proven, heirs)
    others = others[np.delete((sure & apart)[0], heirs)][: fish - len(holders)]
    tracks["identity"][others] = len(holders) + np.arange(len(others))  # fish never seen before
    return np.delete(tracks, holders[replaced])


def mix_ups(expected: np.ndarray, unseen_s: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(fish, fish): the chance that a fish that is back in sight is really another that was out of it.

    `expected` and `positions` are (fish, 2) in body lengths. `unseen_s` is how long each fish had been
    missing before this frame; NaN if it was not.
    """
    distance = np.linalg.norm(positions[:, None] - expected, axis=2)
    surprise = _surprise_of_return(distance, unseen_s)
    risks = np.nan_to_num(1 / (1 + np.exp((surprise - surprise.diagonal()[:, None]).clip(min=0))))
    # One that comes out of a tangle may be its neighbour, whose track has passed to the missing fish.
    risks[(unseen_s[:, None] >= WATCH_S) & np.isnan(unseen_s) & (distance < 2)] = TANGLE_RISK
    np.fill_diagonal(risks, 0)
    return np.maximum(risks, risks.T)


def _least_trust(tracks: np.ndarray) -> float:
    fish = tracks["best_trust"][tracks["identity"] != SPARE]
    usual = np.sort(fish)[len(fish) * 2 // 3] if len(fish) else 1.0
    return max(usual - 0.17, SOME_TRUST)


def _surprise_of_return(distance: np.ndarray, unseen_s: np.ndarray) -> np.ndarray:
    """The negative log-likelihood that a fish turns up just now, this many body lengths from its course."""
    spread = np.minimum(0.3 + 3 * unseen_s, 10)
    return 2 * np.log(spread + distance**2 / (2 * spread)) + np.log(unseen_s + 0.01)
