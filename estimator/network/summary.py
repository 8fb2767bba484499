"""One condition of one group, boiled down for a report, with what chance alone would give."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..baselines import measure_baselines
from ..frames import whole_frames
from ..kinematics import Flags, Floats, measure_motion
from ..surrogates import draw_shifts, shift_tracks
from .evidence import MIN_SECONDS, Leader, attraction_p, attraction_score, judge_leader
from .fit import Network, fit_scene
from .scene import Scene, observe
from .settings import NetworkSettings, Timing
from .steady import frames_stood_for, steady
from .turning import Turning, fit_steering, tank_sums

T = TypeVar("T", float, Floats)

_APART_S = 2.0  # fish shifted by less than this from each other would still seem to interact
_FEW_WINDOWS = 0.5


@dataclass(frozen=True)
class AgainstChance(Generic[T]):
    """A time average, beside what the same tracks give when they are shifted apart in time."""

    observed: T
    chance: T  # the surrogates' mean
    upper: T  # chance exceeds this one time in 20


@dataclass(frozen=True)
class ConditionSummary:
    """Time averages over one condition. NaN is undefined, and `notes` says why."""

    network: Network  # frame by frame
    coverage: Floats  # (fish,) share of the windows in which each fish has weights
    group_coverage: float  # share in which all have, so that the group sums are defined
    windows_without_influence: int  # of those, how many H_influ skips
    windows_without_stimulus_weight: int  # and H_stim
    jumps: NDArray[np.int64]  # (fish,) implausible steps that were set aside
    shares: Floats  # (fish, 3) coordination, stimulus, autonomous
    edges: AgainstChance[Floats]  # (fish, fish) mean weights
    s_att: AgainstChance[float]
    s_stim: float
    s_auto: float
    influence: Floats  # (fish,)
    stimulus_weights: Floats  # (fish,)
    h_influ: float
    h_stim: float
    turning: Turning
    turning_edges: AgainstChance[Floats]  # (fish, fish) `turning.pull`
    interaction_p: float  # for "these fish turn towards each other"
    leader: Leader
    baselines: dict[str, float]  # the means of `baselines.measure_baselines`, over time and fish
    notes: tuple[str, ...]  # plain sentences for the reader


@dataclass(frozen=True)
class StimulusEffect:
    """A condition less the same group's control. It is one observation: test it across groups."""

    s_stim: float
    h_stim: float
    stimulus_share: float  # mean over the fish; unlike S_stim it does not grow with mere speed


def summarise_condition(
    positions: ArrayLike,
    fps: float,
    stimulus: ArrayLike | None = None,
    times: ArrayLike | None = None,
    settings: NetworkSettings = NetworkSettings(),  # noqa: B008 (it is frozen)
    units_per_cm: float | None = None,
    *,
    centre: ArrayLike | None = None,
    surrogates: int = 99,
    seed: int = 0,
) -> ConditionSummary:
    """Fit and test one condition. The first arguments are those of `fit_network`.

    For a control, pass the rotation's tangent as the stimulus (`baselines.clockwise_tangent`), as the paper
    does. `centre` is for the angular speed. With `surrogates=0`, chance levels and the p-value are NaN.
    """
    if surrogates != 0 and surrogates < 19:
        raise ValueError(f"surrogates must be 0, or at least 19 to reach p = 0.05, not {surrogates}")
    scene, timing = observe(positions, fps, stimulus, times, settings), Timing.of(settings, fps)
    network = fit_scene(scene, fps, settings, units_per_cm)
    indices, fish = network.indices, scene.positions.shape[1]
    settled = _rows_from(steady(scene, timing), timing.span)
    tank = tank_sums(settled, 0)
    turning, seconds = fit_steering(settled, timing, tank)
    score = attraction_score(seconds)

    duration_s = np.ptp(scene.times) + 1 / fps if len(scene.times) else 0.0
    count = surrogates if fish > 1 and duration_s >= MIN_SECONDS else 0
    edges, pulls, s_att, scores = *np.empty((2, count, fish, fish)), *np.empty((2, count))
    rng = np.random.default_rng(seed)
    for k in range(count):
        shifts = draw_shifts(len(settled.times), fish, rng, whole_frames(_APART_S, fps))
        shifted = Scene(settled.times, *(shift_tracks(part, shifts) for part in settled[1:]))
        sample = fit_scene(shifted, fps, settings, units_per_cm, every=timing.window)
        edges[k], s_att[k] = _mean(sample.weights), _mean(sample.indices.s_att)
        shifted_turning, shifted_seconds = fit_steering(shifted, timing, tank)
        pulls[k], scores[k] = shifted_turning.pull, attraction_score(shifted_seconds)

    motion = measure_motion(positions, fps, times, settings.smoothing_s, settings.jump_factor)
    shown = None if stimulus is None else np.asarray(stimulus, np.float64)
    baselines = measure_baselines(motion, shown, centre)
    lasting = frames_stood_for(scene.times, timing)  # so that a camera that slows down biases no average
    full = lasting * (lasting.cumsum() >= timing.span + timing.lag + timing.window)
    group_coverage = float(_mean(np.isfinite(network.weights).all(axis=(1, 2)), full))
    interaction_p, leader = attraction_p(score, scores), judge_leader(seconds, settings)
    return ConditionSummary(
        network=network,
        coverage=_mean(np.isfinite(network.autonomous[..., 0]), full),
        group_coverage=group_coverage,
        windows_without_influence=int((indices.s_att == 0).sum()),
        windows_without_stimulus_weight=int((indices.s_stim == 0).sum()),
        jumps=motion.jumps.sum(axis=0),
        shares=_mean_shares(network.shares, lasting),
        edges=AgainstChance(_mean(network.weights, lasting), *_levels(edges)),
        s_att=AgainstChance(float(_mean(indices.s_att, lasting)), *map(float, _levels(s_att))),
        s_stim=float(_mean(indices.s_stim, lasting)),
        s_auto=float(_mean(indices.s_auto, lasting)),
        influence=_mean(network.influence, lasting),
        stimulus_weights=_mean(network.stimulus_weights, lasting),
        h_influ=float(_mean(indices.h_influ[-1:])),
        h_stim=float(_mean(indices.h_stim[-1:])),
        turning=turning,
        turning_edges=AgainstChance(turning.pull, *_levels(pulls)),
        interaction_p=interaction_p,
        leader=leader,
        baselines={name: _overall_mean(values, lasting) for name, values in baselines.items()},
        notes=_explain(fish, duration_s, group_coverage, score, leader),
    )


def compare_to_control(condition: ConditionSummary, control: ConditionSummary) -> StimulusEffect:
    """What the stimulus added. Fish circle without one too, so S_stim and H_stim mean little alone."""
    if len(condition.coverage) != len(control.coverage):
        raise ValueError("the control must be of the same group, but it has another number of fish")
    if condition.network.settings != control.network.settings:
        raise ValueError("the control must be summarised with the same settings as the condition")
    if math.isnan(control.s_stim) and control.group_coverage > 0:
        raise ValueError("the control has no stimulus term: pass the rotation's tangent as its stimulus")
    share = float(np.mean(condition.shares[:, 1] - control.shares[:, 1]))
    return StimulusEffect(condition.s_stim - control.s_stim, condition.h_stim - control.h_stim, share)


def _explain(
    fish: int, duration_s: float, group_coverage: float, score: float, leader: Leader
) -> tuple[str, ...]:
    if fish == 1:
        return ("One fish has no network, so only its stimulus and autonomous terms are given.",)
    notes = []
    if not group_coverage > 0:
        notes.append("In no window were all fish tracked, so S_att, S_stim and the entropies are undefined.")
    elif group_coverage < _FEW_WINDOWS:
        notes.append(f"All fish were tracked in only {group_coverage:.0%} of the windows.")
    if duration_s < MIN_SECONDS:
        notes.append(f"Chance levels and tests need {MIN_SECONDS} s, and this lasted {duration_s:.1f} s.")
    elif math.isnan(score) or (fish > 2 and math.isnan(leader.confidence)):
        notes.append(
            f"Interaction and leadership are tested on {MIN_SECONDS} s or more of each fish's turns. "
            "Too few were usable: the fish were lost or at rest, or the stimulus reached only some of them."
        )
    if fish == 2:
        notes.append("Naming a leader takes at least three fish.")
    return tuple(notes)


def _rows_from(scene: Scene, start: int) -> Scene:
    """The scene without its first rows, which the smoothing leaves empty and a shift would move inside."""
    return Scene(*(part[start:] for part in scene))


def _mean(values: Floats | Flags | np.bool_, weights: ArrayLike = 1) -> Floats:
    """The weighted mean along the first axis of what is not NaN; NaN, and no warning, if nothing is."""
    known, weights = ~np.isnan(values), np.broadcast_to(weights, np.shape(values)[:1])
    count, total = (np.einsum("t,t...->...", weights, each) for each in (known, np.where(known, values, 0.0)))
    return total / np.where(count > 0, count, np.nan)


def _overall_mean(values: Floats, lasting: NDArray[np.int64]) -> float:
    """Over the frames, and over the fish if each has a value."""
    return float(_mean(values.ravel(), lasting.repeat(math.prod(values.shape[1:]))))


def _mean_shares(shares: Floats, lasting: NDArray[np.int64]) -> Floats:
    """Windows without a stimulus count as a share of 0 if others have one, so that the means sum to 1."""
    means = _mean(shares, lasting)
    means[:, 1] = np.where(np.isnan(means[:, 1]), np.nan, np.maximum(1 - means[:, 0] - means[:, 2], 0.0))
    return means


def _levels(chance: Floats) -> tuple[Floats, Floats]:
    """The mean of the surrogates, and the value above which p would be at most 0.05."""
    ranked = np.sort(np.concatenate([chance, np.full((1, *chance.shape[1:]), np.nan)]), axis=0)  # NaN last
    count = np.asarray((~np.isnan(chance)).sum(axis=0))
    return _mean(chance), np.take_along_axis(ranked, (count - (count + 1) // 20)[None], axis=0)[0]
