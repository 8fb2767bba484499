"""How fish that ignore each other still share a speed: through a common onset, or a common carousel."""

import numpy as np
from numpy.typing import NDArray

from ..kinematics import Floats
from .observations import Observations, Stretch, correlation, pair_sums

FADING_S = np.array([1.0, 2, 3, 4, 6, 8, 16])  # time constants of the onset responses looked for
ONSET_Z = np.where(FADING_S < 6, 2.25, 3.0)  # allowing for a brief one costs little, so it needs less proof
FADED = 0.05  # of the mean speed: a response this small is over
MIN_MOMENTS = 5  # in a stretch, to look for a response in it
CIRCLING = 0.5  # the share of a shoal's motion that one rigid rotation must explain
RIDING_R = 0.4  # the correlation of speed with radius above which a circling shoal can't be tested


def settling_time(observations: Observations, window_s: float) -> float:
    """For how many seconds one condition's speeds answer to its onset; 0 if they don't.

    Each fish's speeds in the first `window_s` are matched with fading responses. Moving a response to every
    other start gives the match's spread by chance, whatever the fish's autocorrelation.
    """
    match, size, variance = np.zeros((3, len(FADING_S)))
    for stretch in observations.stretches:
        seconds = stretch.ticks * observations.step_s
        early = seconds < window_s
        if early.sum() < MIN_MOMENTS:
            continue
        responses = np.exp((seconds[0] - seconds[early, None, None]) / FADING_S)  # (moments, 1, responses)
        responses -= responses.mean(axis=0)
        speeds = stretch.speeds[early, :, None]
        here = (speeds * responses).sum(axis=(0, 1))
        norm = stretch.fish * (responses**2).sum(axis=(0, 1))
        rest = speeds - here / norm * responses  # left in, a strong response would pass for chance
        spectra = np.fft.rfft(rest, axis=0) * np.fft.rfft(responses, axis=0).conj()
        variance += np.fft.irfft(spectra, len(speeds), axis=0).var(axis=0).sum(axis=0)
        match, size = match + here, size + norm
    found = np.flatnonzero(match**2 > ONSET_Z**2 * variance)
    if not found.size:
        return 0.0
    best = found[np.argmax(match[found] ** 2 / size[found])]
    height = abs(match[best]) / size[best] / observations.speed.mean()
    return float(np.ceil(FADING_S[best] * max(2.0, np.log(height / FADED))))


def time_course(observations: Observations) -> Floats:
    """(moments,) the mean speed of all of one condition's trials at that time since onset."""
    speeds = np.nanmean(np.maximum(observations.speeds, observations.resolution / 2), axis=1)
    _, tick = np.unique(observations.ticks, return_inverse=True)
    return (np.bincount(tick, speeds) / np.bincount(tick))[tick]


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
