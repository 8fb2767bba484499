"""What each fish looks like, in a few numbers that depend little on its pose or on the light."""

import numba
import numpy as np

STATIONS = np.array([-0.3, -0.15, 0.0, 0.15, 0.3])  # body lengths behind the centre
ACROSS = np.linspace(-0.17, 0.17, 13)
FEATURES = 2 * len(STATIONS) + 1
CLEAR = 0.27  # body lengths that must lie between a station and any other fish


@numba.njit(cache=True)
def describe(image: np.ndarray, poses: np.ndarray, body_length: float) -> np.ndarray:
    """(fish, FEATURES): the logarithms of girth and shade along the body, and of the length.

    NaN for a fish that is unseen, touches another, or lies at the picture's edge.
    """
    looks = np.full((len(poses), FEATURES), np.nan)
    points = poses[:, :, 0] + 1j * poses[:, :, 1]
    for fish, (head, centre, tail) in enumerate(points):
        room = min(centre.real, centre.imag, image.shape[1] - centre.real, image.shape[0] - centre.imag)
        if not (room > 0.6 * body_length and abs(head - centre) > 0 and abs(tail - centre) > 0):
            continue
        # Behind the centre, the body curves from the head's direction towards the tail.
        back = (centre - head) / abs(head - centre)
        curve = (tail - centre) / abs(tail - centre) - back
        stations = centre + body_length * STATIONS * (back + curve * np.maximum(STATIONS, 0) / 0.6)
        if np.abs(stations - centre).max() > 0.4 * body_length or _touched(
            stations, points, fish, CLEAR * body_length
        ):
            continue
        profile = np.empty((len(STATIONS), len(ACROSS)))
        for k, station in enumerate(stations):
            for m, aside in enumerate(ACROSS * body_length * 1j * back):
                shift = 0.04 * body_length * back
                profile[k, m] = _sample(image, station + aside - shift) + _sample(
                    image, station + aside + shift
                )
        floor = np.median(np.concatenate((profile[:, 0], profile[:, -1]))) + 1
        ink = (profile - floor) / floor
        ink *= np.sign(ink.sum())
        for k in range(len(STATIONS)):
            shade = np.sqrt(np.square(ink[k]).sum()) + 1e-3
            looks[fish, 2 * k], looks[fish, 2 * k + 1] = (
                np.log(max(ink[k].sum(), 1e-3) / shade),
                np.log(shade),
            )
        looks[fish, -1] = np.log(abs(head - centre) + abs(tail - centre))
    return looks


@numba.njit(cache=True)
def contrasts(image: np.ndarray, poses: np.ndarray, body_length: float) -> np.ndarray:
    """(poses, 2): how much darker, and lighter, each body is than its sides, as a share of the brightest."""
    standing_out = np.zeros((len(poses), 2))
    for k, (head, centre, _) in enumerate(poses[:, :, 0] + 1j * poses[:, :, 1]):
        aside = 0.17j * body_length * (head - centre) / (abs(head - centre) + 1e-9)
        for along in (-0.3, 0.0, 0.3, 0.6):
            station = centre + along * (head - centre)
            body, left, right = (
                _sample(image, station),
                _sample(image, station + aside),
                _sample(image, station - aside),
            )
            brightest = max(body, left, right)
            standing_out[k, 0] += (brightest - body) / (brightest + 1) / 4
            standing_out[k, 1] += (body - min(body, left, right)) / (brightest + 1) / 4
    return standing_out


@numba.njit(cache=True)
def _touched(stations: np.ndarray, points: np.ndarray, fish: int, clear: float) -> bool:
    for other, (head, centre, tail) in enumerate(points):
        if other != fish and abs(centre - stations[2]) < 5 * clear:
            for part in (head, (head + centre) / 2, centre, (2 * centre + tail) / 3, (centre + 2 * tail) / 3):
                if np.abs(stations - part).min() < clear:
                    return True
    return False


@numba.njit(cache=True)
def _sample(image: np.ndarray, at: complex) -> float:
    x, y = min(max(at.real, 0), image.shape[1] - 1.001), min(max(at.imag, 0), image.shape[0] - 1.001)
    column, row = int(x), int(y)
    u, v = x - column, y - row
    top = image[row, column] * (1 - u) + image[row, column + 1] * u
    return top * (1 - v) + (image[row + 1, column] * (1 - u) + image[row + 1, column + 1] * u) * v


class Gallery:
    """What each identity has looked like lately, and how much one fish's looks vary."""

    MEMORY_S = 4.0  # looks change with depth and with the place in the tank
    TAILS = 4.0  # degrees of freedom; a dot or a shadow under a fish can throw any feature off

    def __init__(self, fish: int) -> None:
        self._means, self._known_s = np.zeros((fish, FEATURES)), np.zeros(fish)
        self._spread, self._weight = np.eye(FEATURES) * 0.06**2, 20.0
        self._whiten, self._lessons = np.eye(FEATURES) / 0.06, 0

    def resemblance(self, looks: np.ndarray) -> np.ndarray:
        """[i, j]: the log-likelihood that the fish now called i is j, against its being i. NaN if unknown."""
        now, usual = looks @ self._whiten, self._means @ self._whiten
        squared = np.square(now).sum(axis=1)[:, None] - 2 * now @ usual.T + np.square(usual).sum(axis=1)
        surprise = (self.TAILS + FEATURES) / 2 * np.log1p(np.abs(squared) / self.TAILS)
        return (surprise.diagonal()[:, None] - surprise) * np.minimum(
            np.minimum.outer(self._known_s, self._known_s) / 0.5, 1
        )

    def learn(self, looks: np.ndarray, trusted: np.ndarray, elapsed_s: float) -> None:
        which = trusted & ~np.isnan(looks[:, 0])
        error, familiar = looks[which] - self._means[which], self._known_s[which] > 0
        size = np.square(error @ self._whiten).sum(axis=1)
        damping = np.where(familiar, np.minimum(2 * FEATURES / (size + 1e-9), 1), 1)
        self._known_s[which] = np.minimum(self._known_s[which] + elapsed_s, self.MEMORY_S)
        self._means[which] += error * (np.sqrt(damping) * elapsed_s / self._known_s[which])[:, None]

        self._weight = min(self._weight + familiar.sum(), 2000)
        scatter = (error.T * damping * familiar) @ error
        self._spread += (scatter - familiar.sum() * self._spread) / self._weight
        self._lessons += 1
        if self._lessons % 10 == 0:
            self._whiten = np.linalg.inv(np.linalg.cholesky(self._spread + np.eye(FEATURES) * 0.01**2)).T
