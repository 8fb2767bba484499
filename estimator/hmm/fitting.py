"""Maximum-likelihood fits of the three models, each started from the one before."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kinematics import Floats
from .likelihood import Rows, prepare
from .optimiser import maximise
from .parameters import SIZES, pack, unpack
from .resolution import smallest_step
from .result import SpeedHMM

ROWS_PER_PARAMETER = 5
SMALLEST_SD = 1e-3  # of the mean speed; without a floor, a state that holds one row has infinite likelihood
SLOW_SHARES = (0.15, 0.5, 0.85)  # model 2's starts split the speeds at these quantiles
SOCIAL_SDS = (0.15, 0.6, 0.03)  # model 3 starts from model 2's fit with each of these, in SDs of speed
STARTS = len(SOCIAL_SDS) + 1
INSET = 0.05

TwoStates = tuple[Floats, Floats, Floats]  # means, SDs and transitions


class NotEnoughData(ValueError):
    """The data can't support a fit. The message says why, in words fit for a report."""


def fit_speed_hmm(
    speed: ArrayLike,
    neighbour_speed: ArrayLike | None = None,
    segment: ArrayLike | None = None,
    model: int = 3,
    *,
    resolution: float | None = None,
    starts: int = STARTS,
) -> SpeedHMM:
    """Fit one of Bode and Seitz's models of speed.

    Args:
        speed: One row per fish and moment, each fish's rows together and in time order. NaN is a gap.
        neighbour_speed: The nearest neighbour's speed in each row. Only model 3 needs it.
        segment: A label for each row. The chain restarts wherever it changes, and after each gap.
        model: 1, one gamma distribution; 2, a fast and a slow state; 3, those and a social state.
        resolution: The smallest step in speed that the data can show; by default, found from the speeds.
            Speeds and SDs are held at or above half of it.
        starts: How many of model 3's four starting points to try. Fewer are quicker and less sure.

    Raises:
        NotEnoughData: There are too few rows, or the fish don't move.
    """
    if model not in SIZES:
        raise ValueError(f"model must be 1, 2 or 3, not {model!r}")
    if model == 3 and neighbour_speed is None:
        raise ValueError("model 3 needs neighbour_speed")
    if starts not in range(1, STARTS + 1):
        raise ValueError(f"starts must be from 1 to {STARTS}, not {starts!r}")
    own = _speeds("speed", speed)
    other = own if neighbour_speed is None else _speeds("neighbour_speed", neighbour_speed)
    labels = np.zeros(len(own)) if segment is None else np.asarray(segment)
    if not own.shape == other.shape == labels.shape:
        raise ValueError(
            "speed, neighbour_speed and segment must have one value per row, "
            f"but their shapes are {own.shape}, {other.shape} and {labels.shape}"
        )
    # Models 1 and 2 skip the same rows as model 3, or their AICs couldn't be compared.
    kept = ~np.isnan(own + other)
    first = (_changes(labels) | ~np.roll(kept, 1))[kept]
    rows = floored_rows(own[kept], other[kept], first, model, resolution)
    if model == 1:
        return fit_model_1(rows, kept)
    two_states = fit_model_2(rows, kept)
    return two_states if model == 2 else fit_model_3(rows, two_states, starts)


def floored_rows(
    speed: Floats, neighbour: Floats, first: NDArray[np.bool_], model: int, resolution: float | None
) -> Rows:
    """Rows that are safe from zeros and rounding, if there are enough of them for `model`."""
    needed = ROWS_PER_PARAMETER * SIZES[model]
    if len(speed) < needed:
        raise NotEnoughData(f"There are only {len(speed)} speeds, and model {model} needs at least {needed}.")
    if resolution is None:
        resolution = smallest_step(np.concatenate([speed, neighbour]))
    elif not 0 < resolution < np.inf:
        raise ValueError(f"resolution must be a positive speed, not {resolution}")
    floor = max(resolution / 2, SMALLEST_SD * speed.mean())
    if np.count_nonzero(np.abs(speed - np.median(speed)) > 2 * floor) < 2 * ROWS_PER_PARAMETER:
        raise NotEnoughData(
            "The fish hardly move, or keep to one speed, so there are no states to tell apart."
        )
    return prepare(np.maximum(speed, resolution / 2), np.maximum(neighbour, resolution / 2), first, floor)


def fit_model_1(rows: Rows, kept: NDArray[np.bool_]) -> SpeedHMM:
    mean, sd = rows.speed.mean(keepdims=True), rows.speed.std(keepdims=True)
    return _best(rows, kept, [pack(mean, sd, np.eye(1), rows.floor, INSET)])


def fit_model_2(rows: Rows, kept: NDArray[np.bool_]) -> SpeedHMM:
    return _best(rows, kept, [pack(*_split(rows, share), rows.floor, INSET) for share in SLOW_SHARES])


def fit_model_3(rows: Rows, two_states: SpeedHMM, starts: int = STARTS) -> SpeedHMM:
    fitted, spread = unpack(two_states.theta, rows.floor), rows.speed.std()

    def start(two: TwoStates, social_sd: float, entry: float = 0.05, inset: float = INSET) -> Floats:
        means, sds, between = two
        transitions = np.vstack([np.column_stack([(1 - entry) * between, [entry, entry]]), [0.2, 0.2, 0.6]])
        return pack(means, np.append(sds, social_sd * spread), transitions, rows.floor, inset)

    # The last start is for shoals in which a broad social state frees the slow one to describe rare rests.
    points = [*(start(fitted, sd) for sd in SOCIAL_SDS), start(_split(rows, 0.05), 1.2)]
    fit = _best(rows, two_states.kept, points[:starts])
    if fit.log_likelihood < two_states.log_likelihood - 1e-3:
        # Model 2 is model 3 with a state that is never entered, so model 3 can always do as well.
        return _best(rows, two_states.kept, [start(fitted, 1.0, entry=0.0, inset=0.0)])
    return fit


def _split(rows: Rows, slow_share: float) -> TwoStates:
    """A rough model 2, whose slow state has that share of the speeds."""
    count = int(slow_share * len(rows.speed))
    slow, fast = np.split(np.partition(rows.speed, count), [count])
    transitions = np.array([[0.85, 0.15], [0.15, 0.85]])
    return np.array([fast.mean(), slow.mean()]), np.array([fast.std(), slow.std()]), transitions


def refit(rows: Rows, like: SpeedHMM) -> SpeedHMM:
    """Fit data much like those of an earlier fit, from its answer."""
    start = pack(like.means, like.sds, like.transitions, rows.floor, INSET / 2)
    return _best(rows, np.ones(len(rows.speed), bool), [start])


def _best(rows: Rows, kept: NDArray[np.bool_], starts: Iterable[Floats]) -> SpeedHMM:
    theta, log_likelihood, converged = max(
        (maximise(rows, start) for start in starts), key=lambda end: end[1]
    )
    means, sds, transitions = unpack(theta, rows.floor)
    if means[0] < means[-1]:
        order = [1, 0, 2][: len(sds)]
        theta = pack(means[::-1], sds[order], transitions[np.ix_(order, order)], rows.floor)
    return SpeedHMM(log_likelihood, converged, theta, rows, kept)


def _speeds(name: str, values: ArrayLike) -> Floats:
    speeds = np.asarray(values, dtype=float)
    if speeds.ndim != 1:
        raise ValueError(f"{name} must have one value per row, but its shape is {speeds.shape}")
    if (bad := np.flatnonzero((speeds < 0) | np.isinf(speeds))).size:
        raise ValueError(f"{name} must be finite and not negative, but {name}[{bad[0]}] is {speeds[bad[0]]}")
    return speeds


def _changes(labels: NDArray) -> NDArray[np.bool_]:
    changes = np.ones(len(labels), bool)
    changes[1:] = labels[1:] != labels[:-1]
    if changes.sum() > 0.9 * len(labels) and len(np.unique(labels)) < len(labels) / 2:
        raise ValueError("segment changes in nearly every row; sort the rows by segment, then by time")
    return changes
