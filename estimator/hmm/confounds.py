"""How fish that ignore each other still share a speed: through a common onset, or a common carousel."""

import numpy as np
from numpy.typing import NDArray

from ..kinematics import Floats
from .observations import Observations, Stretch, correlation, pair_sums

FADING_S = (1.0, 2.0, 4.0, 8.0, 16.0)  # time constants of the onset responses looked for
ONSET_Z = 2.5
FADED = 3  # time constants after which a response is over
CIRCLING = 0.5  # the share of a shoal's motion that one rigid rotation must explain
RIDING_R = 0.4  # the correlation of speed with radius above which a circling shoal can't be tested


def settling_time(observations: Observations, window_s: float) -> float:
    """For how many seconds one condition's speeds answer to its onset; 0 if they don't.

    Each fish's speeds in the first `window_s` are matched with a fading response. Moving that response to
    every other start gives the match's spread by chance, whatever the fish's autocorrelation.
    """
    match, variance = np.zeros(len(FADING_S)), np.zeros(len(FADING_S))
    for stretch in observations.stretches:
        seconds = stretch.ticks * observations.step_s
        early = seconds < window_s
        if early.sum() < 2:
            continue
        speeds = stretch.speeds[early] - stretch.speeds[early].mean(axis=0)
        responses = np.exp(-seconds[early, None] / FADING_S)
        spectra = np.fft.rfft(speeds, axis=0)[:, :, None] * np.fft.rfft(responses, axis=0).conj()[:, None]
        by_start = np.fft.irfft(spectra, len(speeds), axis=0)
        match += by_start[0].sum(axis=0)
        variance += by_start.var(axis=0).sum(axis=0)
    z = np.abs(match) / np.sqrt(np.where(variance > 0, variance, np.inf))
    return FADED * FADING_S[z.argmax()] if z.max() > ONSET_Z else 0.0


def carousel_positions(stretch: Stretch) -> Floats:
    """Positions as seen from a frame that turns with the shoal, if it circles; otherwise as they are.

    Fish that follow a turning pattern keep their places on it, and neighbours at like radii swim at like
    speeds. Moved in time within the tank's frame they would scatter round the circle and lose that likeness.
    """
    if (offset := _from_centre(stretch)) is None:
        return stretch.positions
    turned = offset * np.exp(-1j * np.angle(offset.sum(axis=1, keepdims=True)))
    return np.stack([turned.real, turned.imag], axis=-1)


def riding(observations: Observations) -> bool:
    """Whether the shoals circle with speeds so tied to their radii that no shift or swap is a fair match."""
    tie = 0.0
    for stretch in observations.stretches:
        if (offset := _from_centre(stretch)) is not None:
            tie += stretch.speeds.size * np.nan_to_num(correlation(pair_sums(np.abs(offset), stretch.speeds)))
    return tie > RIDING_R * len(observations.speed)


def _from_centre(stretch: Stretch) -> NDArray[np.complex128] | None:
    """Each fish's place, x + iy, from the centre of the rigid rotation that fits best; None if none fits."""
    place, velocity = stretch.positions @ [1, 1j], stretch.velocities @ [1, 1j]
    if not velocity.any() or not (spread := place.var()):
        return None
    place -= place.mean()
    rate = (place.conj() * velocity).imag.mean() / spread
    if rate**2 * spread < CIRCLING * np.mean(np.abs(velocity) ** 2):
        return None
    return place + velocity.mean() / (1j * rate)
