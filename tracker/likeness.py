"""Tells fish from what the detector mistakes for them, by how they stand out from the floor.

The detector sees each tile at full contrast and takes light fish as readily as dark ones. So a smudge, a
reflection or the bright gap between two fingers can look like a fish to it.
"""

import numpy as np

from tracker.tracks import SPARE

FAINT = 0.35  # of the fish's usual contrast
PALE = 0.6
PLAIN = 0.15  # of the floor's brightness; marks and fittings in a tank are mostly fainter
VISIBLE = 0.04
SOME_TRUST = 0.6
CERTAIN = 0.9  # a confidence that a hand doesn't reach
SWUM = 2.0  # body lengths; the detection of a scratch or a seam slides less far along it


def shows_fish(confidence: np.ndarray, contrast: np.ndarray, fish: int) -> bool:
    """Whether things that haven't moved are fish: one is plain and sure, or most of a shoal are either."""
    strength = contrast.max(axis=1)
    plain, sure = (strength > PLAIN) & (confidence > SOME_TRUST), (strength > VISIBLE) & (confidence > 0.8)
    return bool((plain & sure).any() or (plain | sure).sum() > fish // 2)


class Likeness:
    """The fish's usual contrast. Every `contrast` is (things, 2): how much darker, and how much lighter."""

    def __init__(self, fish: int) -> None:
        self._fish, self._usual = fish, np.zeros(2)

    @property
    def known(self) -> bool:
        """False while the tank may be empty."""
        return bool(self._usual.any())

    def learn(self, tracks: np.ndarray, time_s: float, body_length: float) -> None:
        """From the tracks in view."""
        seen = tracks["seen_at"] == time_s
        if self.known:
            contrast = tracks["contrast"][seen & (tracks["identity"] != SPARE)]
            self._usual += 0.02 * (contrast - self._usual).sum(axis=0) / max(len(contrast), 1)
        elif (swum := seen & (tracks["range"] > SWUM * body_length) & (tracks["trust"] > SOME_TRUST)).any():
            self._usual = np.median(tracks["contrast"][swum], axis=0)
        elif shows_fish(tracks["trust"][seen], tracks["contrast"][seen], self._fish):
            contrast = tracks["contrast"][seen]
            merit = tracks["trust"][seen] + (contrast.max(axis=1) > PLAIN)
            self._usual = np.median(contrast[merit > merit.max() - 0.2], axis=0)

    def may_start(self, confidence: np.ndarray, contrast: np.ndarray) -> np.ndarray:
        """On a floor of two shades a fish may stand out the other way, but then it must be unmistakable."""
        strength = np.where(confidence > CERTAIN, contrast.max(axis=1), contrast[:, self._usual.argmax()])
        return strength >= FAINT * self._usual.max()

    def doubts(self, tracks: np.ndarray) -> np.ndarray:
        """Which tracks are both unsure and pale just now, as one that slid onto a hand or a reflection is."""
        return (tracks["confidence"] < 0.75) & (tracks["contrast"].sum(axis=1) < PALE * self._usual.max())

    def may_continue(self, tracks: np.ndarray, unbroken: np.ndarray, contrast: np.ndarray) -> np.ndarray:
        """(tracks, detections). Something faint may carry an `unbroken` track on, but can't revive one."""
        usual = self._usual.max()
        clear = contrast >= FAINT * usual
        # Beside a bright fitting a fish stands out both ways. The gap between two fingers never does.
        unclear = ~clear.any(axis=1) | (contrast.min(axis=1) > 0.1 * usual)
        return clear.T[tracks["contrast"].argmax(axis=1)] | (unbroken[:, None] & unclear)
