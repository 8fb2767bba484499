"""Finds a pattern that turns as one rigid body in a few pictures. Fish never do, even when they mill.

It works on differences between pictures, in which the tank and its clutter cancel, while the trace of the
dots turns just as they do. A rotation seen at a slant is a homography with the eigenvalues 1 and e^±iθ, so
the angle and the centre need no calibration.
"""

from typing import NamedTuple

import cv2
import numpy as np

MOST_FEATURES = 250
FEWEST_FEATURES = 10
LEAST_CHANGE = 2.5  # grey levels
LEAST_TRAVEL_PX = 0.5  # of the typical feature, from one difference to the next
WINDOW = (15, 15)
STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01)


class Turn(NamedTuple):
    angle_deg: float  # positive clockwise
    centre: tuple[float, float]
    homography: np.ndarray


def difference(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The change between two pictures, about a grey of 128, whatever the overall change of light."""
    return cv2.addWeighted(after, 1, before, -1, 128 + cv2.mean(before)[0] - cv2.mean(after)[0])


def find_turn(
    first: np.ndarray, soon: np.ndarray, later: np.ndarray, ratio: float, last: Turn | None
) -> Turn | None:
    """The turn from the difference `first` to `later`, which comes `ratio` times as long after it as `soon`.

    The short step tells one dot from the next, and the long one gives the precision. `last` is a second
    guess, for when the projector repeated a picture in the short step.
    """
    points = _features(first)
    if len(points) < FEWEST_FEATURES:
        return None
    guess = _short_step(first, soon, points, ratio)
    turn = None if guess is None else _long_step(first, later, points, guess)
    return turn or (last and _long_step(first, later, points, last.homography))


def _features(change: np.ndarray) -> np.ndarray:
    """The peaks of the change that stand out from the noise, strongest first."""
    strength = np.abs(cv2.boxFilter(change, cv2.CV_16S, (5, 5), normalize=False) - 25 * 128)
    floor = max(25 * LEAST_CHANGE, 7 * float(np.median(strength[::8, ::8])))
    peaks = np.flatnonzero((strength > floor) & (strength == cv2.dilate(strength, np.ones((9, 9), np.uint8))))
    peaks = peaks[np.argsort(-strength.ravel()[peaks], kind="stable")]
    points = np.column_stack(np.divmod(peaks, change.shape[1])[::-1])
    _, apart = np.unique(points // 8 @ (1, 10_000), return_index=True)  # a flat peak counts once
    return points[np.sort(apart)[:MOST_FEATURES]].astype(np.float32)


def _follow(
    first: np.ndarray, second: np.ndarray, points: np.ndarray, levels: int
) -> tuple[np.ndarray, np.ndarray]:
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        points,
        points.copy(),
        winSize=WINDOW,
        maxLevel=levels,
        criteria=STOP,
        minEigThreshold=1e-6,
    )
    return points[found[:, 0] > 0], moved[found[:, 0] > 0]


def _short_step(first: np.ndarray, soon: np.ndarray, points: np.ndarray, ratio: float) -> np.ndarray | None:
    """A guess at the long step's homography."""
    start, end = _follow(first, soon, points, levels=2)
    if len(start) < FEWEST_FEATURES:
        return None
    tolerance = 0.15 + 0.1 * float(np.median(np.hypot(*(end - start).T)))
    affine, _ = cv2.estimateAffine2D(start, end, ransacReprojThreshold=tolerance, maxIters=150)
    if affine is None or not np.isfinite(affine).all():
        return None
    return np.linalg.matrix_power(np.vstack([affine, (0, 0, 1)]), round(ratio))


def _long_step(first: np.ndarray, later: np.ndarray, points: np.ndarray, guess: np.ndarray) -> Turn | None:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    turned_back = cv2.warpPerspective(later, guess, first.shape[::-1], flags=flags, borderValue=(128,))
    start, near = _follow(first, turned_back, points, levels=1)
    if len(start) < FEWEST_FEATURES:
        return None
    end = cv2.perspectiveTransform(near[None], guess)[0]
    travel = np.hypot(*(end - start).T)
    tolerance = 0.1 + 0.025 * float(np.median(travel))
    homography, agree = cv2.findHomography(start, end, cv2.RANSAC, tolerance, maxIters=200)
    if homography is None or not np.isfinite(homography).all():
        return None
    rigid = agree[:, 0] > 0
    if rigid.sum() < max(FEWEST_FEATURES, 0.3 * len(start)) or np.median(travel[rigid]) < LEAST_TRAVEL_PX:
        return None
    turn = _as_turn(homography, start[rigid])
    scale = turn and _evened(first, start, end, homography, tolerance)
    return turn._replace(angle_deg=turn.angle_deg * scale) if turn and scale else None


def _evened(
    first: np.ndarray, start: np.ndarray, end: np.ndarray, homography: np.ndarray, tolerance: float
) -> float | None:
    """The mean turn of the bright and the dark peaks, as a share of the homography's. It needs both.

    One kind is where the dots were and the other where they went. The two turn by different angles when the
    camera and the projector are out of step, and only one is there when the dots appear or vanish.
    """
    expected = (cv2.perspectiveTransform(start[None], homography)[0] - start) @ (1, 1j)
    share = (end - start) @ (1, 1j) / np.where(expected == 0, np.nan, expected)
    along = (np.abs(share.real - 1) < 0.35) & (np.abs(share.imag * expected) < 3 * tolerance)
    bright = first[start[:, 1].astype(int), start[:, 0].astype(int)] > 128
    kinds = share.real[along & bright], share.real[along & ~bright]
    if min(map(len, kinds)) < 0.2 * along.sum() or not along.any():
        return None
    return float(np.mean([np.median(kind) for kind in kinds]))


def _as_turn(homography: np.ndarray, points: np.ndarray) -> Turn | None:
    """None unless it is a rotation that neither grows nor shrinks, with the points all round its centre."""
    values, vectors = np.linalg.eig(homography)
    fixed, spinning = np.abs(values.imag).argmin(), values.imag.argmax()
    angle = abs(np.angle(values[spinning] / values[fixed]))
    if (
        not angle
        or abs(np.log(abs(values[spinning] / values[fixed]))) > 0.15 * angle
        or not vectors[2, fixed]
    ):
        return None
    centre = (vectors[:2, fixed] / vectors[2, fixed]).real
    start, end = (
        (p - centre) @ (1, 1j) for p in (points, cv2.perspectiveTransform(points[None], homography)[0])
    )
    if len(np.unique(np.angle(start) // (np.pi / 4))) < 6:
        return None
    sign = np.sign(np.median(np.angle(end * start.conj())))
    return Turn(float(sign * np.degrees(angle)), (centre[0], centre[1]), homography)
