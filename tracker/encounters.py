"""Close encounters: how likely each is to have swapped two identities, and when to swap them back.

Motion gives the risk of a swap at each frame. The fish's looks, once they are clear of each other, then
speak for it or against it.
"""

from typing import NamedTuple

import numpy as np

from tracker.appearance import Gallery

CLOSE = 0.8  # body lengths between centres
VERDICT_S = 0.7  # for which two fish are watched after they part
LEAST_RISK = 0.002  # motion is never surer than this
LOOKS_WEIGHT = 1.0  # an error in the looks lasts, so many frames are worth no more than one
FULL_EVIDENCE_S = 0.3
SURE_OF_SWAP = 0.85
UNWITNESSED_DOUBT = 0.2  # looks alone never settle which is which of two fish that were lost together

PAIR = np.dtype(
    [
        ("open", np.bool_),
        ("first_frame", np.int64),
        ("last_frame", np.int64),
        ("close_at", np.float64),
        ("frame", np.int64),  # of the greatest risk
        ("time_s", np.float64),
        ("peak", np.float64),
        ("risk", np.float64),
        ("evidence", np.float64),  # log-likelihood ratio × seconds
        ("watched_s", np.float64),
        ("unwitnessed", np.bool_),
    ],
    align=True,
)


class Meeting(NamedTuple):
    fish: int
    other: int
    first_frame: int
    last_frame: int
    frame: int
    time_s: float
    doubt: float
    corrected: bool  # the two had each other's identities from `frame` until just before `last_frame`


class Encounters:
    def __init__(self, fish: int) -> None:
        self._gallery = Gallery(fish)
        self._first, self._second = np.triu_indices(fish, 1)
        self._pairs = np.zeros(len(self._first), PAIR)

    def step(
        self,
        frame: int,
        time_s: float,
        elapsed_s: float,
        apart: np.ndarray,
        risks: np.ndarray,
        unwitnessed: np.ndarray,
        looks: np.ndarray,
    ) -> list[Meeting]:
        """The encounters that end now.

        `apart` (in body lengths) and `risks` are (fish, fish). So is `unwitnessed`, which marks the risks
        that arose while both fish were long out of sight.
        """
        first, second = self._first, self._second
        close = (apart[first, second] < CLOSE) | (risks[first, second] > LEAST_RISK)
        if (met := close & ~self._pairs["open"]).any():
            self._pairs[met] = True, frame, frame, time_s, frame, time_s, 0, LEAST_RISK, 0, 0, False
        active = np.flatnonzero(self._pairs["open"])
        pairs, first, second = self._pairs[active], first[active], second[active]
        pairs["last_frame"][close[active]], pairs["close_at"][close[active]] = frame, time_s
        _add_risk(pairs, risks[first, second], frame, time_s)
        pairs["unwitnessed"] |= unwitnessed[first, second]

        resemblance = self._gallery.resemblance(looks)
        evidence = np.array([resemblance[first, second], resemblance[second, first]])
        known = np.isfinite(evidence)
        pairs["evidence"] += evidence.sum(axis=0, where=known) * elapsed_s
        pairs["watched_s"] += known.any(axis=0) * elapsed_s
        doubt = _doubt(pairs)
        trusted = np.ones(len(looks), bool)
        trusted[first[doubt > 0.05]] = trusted[second[doubt > 0.05]] = False
        self._gallery.learn(looks, trusted, elapsed_s)

        pairs["open"] = time_s - pairs["close_at"] < VERDICT_S
        swapped = (doubt > SURE_OF_SWAP) & (pairs["watched_s"] >= FULL_EVIDENCE_S)
        corrected = np.zeros(len(pairs), bool)
        if swapped.any():  # one at a time, as two corrections may share a fish
            worst = np.where(swapped, _log_odds(pairs), -np.inf).argmax()
            corrected[worst], pairs["open"][worst], pairs["last_frame"][worst] = True, False, frame
        self._pairs[active] = pairs
        ended = ~pairs["open"]
        meetings = self._meetings(active[ended], corrected[ended])
        for fish, other in zip(first[corrected], second[corrected], strict=True):
            self._forget_looks(fish, other)
        return meetings

    def finish(self) -> list[Meeting]:
        """The encounters that are still going on."""
        active = np.flatnonzero(self._pairs["open"])
        return self._meetings(active, np.zeros(len(active), bool))

    def _meetings(self, which: np.ndarray, corrected: np.ndarray) -> list[Meeting]:
        if not len(which):
            return []
        pairs = self._pairs[which]
        when = (pairs[name] for name in ("first_frame", "last_frame", "frame", "time_s"))
        margin = UNWITNESSED_DOUBT * pairs["unwitnessed"]
        doubt = _doubt(pairs).clip(margin, 1 - margin)
        columns = self._first[which], self._second[which], *when, doubt, corrected
        return [Meeting(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def _forget_looks(self, fish: int, other: int) -> None:
        """What these two looked like to their other neighbours was seen under the wrong names."""
        involved = np.isin(self._first, (fish, other)) | np.isin(self._second, (fish, other))
        self._pairs["evidence"][involved] = self._pairs["watched_s"][involved] = 0


def _add_risk(pairs: np.ndarray, risk: np.ndarray, frame: int, time_s: float) -> None:
    """A new risk makes the looks seen so far a verdict on the past only."""
    notable = risk > LEAST_RISK
    if not notable.any():
        return
    before = _doubt(pairs)
    pairs["peak"] = np.minimum(pairs["peak"], before)  # a moment that the looks have cleared no longer counts
    worst = notable & (risk > pairs["peak"])
    pairs["frame"][worst], pairs["time_s"][worst], pairs["peak"][worst] = frame, time_s, risk[worst]
    pairs["risk"][notable] = np.maximum(before + risk * (1 - 2 * before), LEAST_RISK)[notable]
    pairs["evidence"][notable] = pairs["watched_s"][notable] = 0


def _log_odds(pairs: np.ndarray) -> np.ndarray:
    looks = LOOKS_WEIGHT * pairs["evidence"] / np.maximum(pairs["watched_s"], FULL_EVIDENCE_S)
    return np.log(pairs["risk"] / (1 - pairs["risk"])) + looks


def _doubt(pairs: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-_log_odds(pairs).clip(-20, 20)))
