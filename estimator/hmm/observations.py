"""From tracks to the speeds that the models see: smoothed, one a second, and only when every fish is seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..baselines import nearest_neighbour
from ..frames import smoothing_frames
from ..kinematics import Flags, Floats, check_tracks, measure_motion
from ..surrogates import runs
from .resolution import smallest_step
from .settings import Settings

Indices = NDArray[np.int64]

WHOLE_TRIAL = "all"  # the condition of a trial that names none


@dataclass(frozen=True, eq=False)
class Trial:
    """One recording. Pooled trials must share a unit of length; frame rates and shoal sizes may differ."""

    positions: ArrayLike  # (frames, fish, 2), NaN where a fish was not seen
    fps: float
    times: ArrayLike | None = None  # (frames,) seconds; by default, evenly spaced from 0
    conditions: ArrayLike | None = None  # (frames,) labels; frames labelled "" or None are left out
    name: str | None = None  # by default, its number from 1
    group: str | None = None  # trials of the same fish share a group; by default, each is its own


@dataclass(frozen=True, eq=False)
class Stretch:
    """The usable moments of one unbroken run of one condition in one trial."""

    trial: str
    group: str
    condition: str
    ticks: Indices  # (moments,) steps since the stretch began; a skipped one is a gap
    frames: Indices
    times: Floats
    positions: Floats  # (moments, fish, 2)
    velocities: Floats
    planned: int  # the moments that it would have without gaps
    frame_pairs: Floats  # `pair_sums` of speeds one frame apart
    resolution: float  # the speed of a fish that moves by one pixel

    @property
    def fish(self) -> int:
        return self.positions.shape[1]

    @cached_property
    def speeds(self) -> Floats:
        return np.linalg.norm(self.velocities, axis=-1)


@dataclass(frozen=True, eq=False)
class Observations:
    """Stretches stacked as (moments, fish) grids, smaller shoals padded with NaN.

    The models take rows instead: stretch by stretch, and within each, fish by fish.
    """

    stretches: tuple[Stretch, ...]
    step_s: float

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(stretch.condition for stretch in self.stretches))

    def of(self, condition: str) -> "Observations":
        return replace(self, stretches=tuple(s for s in self.stretches if s.condition == condition))

    def stack(self, parts: Sequence[Floats]) -> Floats:
        """One grid from a (moments, fish, ...) array for each stretch."""
        grid = np.full((self.edges[-1], max(s.fish for s in self.stretches), *parts[0].shape[2:]), np.nan)
        for start, part in zip(self.edges, parts, strict=False):
            grid[start : start + len(part), : part.shape[1]] = part
        return grid

    def rows(self, grid: NDArray) -> NDArray:
        return grid[self.cells]

    def grid(self, rows: NDArray) -> Floats:
        grid = np.full(self.speeds.shape, np.nan)
        grid[self.cells] = rows
        return grid

    @cached_property
    def edges(self) -> Indices:
        """Each stretch's first moment, and the count of all."""
        return np.cumsum([0, *(len(stretch.ticks) for stretch in self.stretches)])

    @cached_property
    def stretch(self) -> Indices:
        """(moments,) the stretch that each belongs to."""
        return np.repeat(np.arange(len(self.stretches)), np.diff(self.edges))

    @cached_property
    def ticks(self) -> Indices:
        return np.concatenate([stretch.ticks for stretch in self.stretches])

    @cached_property
    def positions(self) -> Floats:
        return self.stack([stretch.positions for stretch in self.stretches])

    @cached_property
    def speeds(self) -> Floats:
        return self.stack([stretch.speeds for stretch in self.stretches])

    @cached_property
    def cells(self) -> tuple[Indices, Indices]:
        """The moment and the fish of each row."""
        moment, fish = np.nonzero(~np.isnan(self.speeds))
        order = np.lexsort((moment, fish, self.stretch[moment]))
        return moment[order], fish[order]

    @cached_property
    def speed(self) -> Floats:
        return self.rows(self.speeds)

    @cached_property
    def neighbour_speed(self) -> Floats:
        return self.rows(neighbour_speeds(self.positions, self.speeds))

    @property
    def neighbour_distance(self) -> Floats:
        return self.rows(_nearest_seen(self.positions)[1])

    @cached_property
    def first(self) -> Flags:
        """Whether each row opens a segment."""
        opens = (np.diff(self.ticks, prepend=-2) != 1) | (np.diff(self.stretch, prepend=-1) != 0)
        return opens[self.cells[0]]

    @property
    def segment(self) -> Indices:
        return np.cumsum(self.first)

    @cached_property
    def resolution(self) -> float:
        """The coarsest of the trials' smallest steps in speed."""
        return max(smallest_step(self.speed), *(stretch.resolution for stretch in self.stretches))

    @property
    def share_kept(self) -> float:
        return int(self.edges[-1]) / max(1, sum(stretch.planned for stretch in self.stretches))

    @property
    def autocorrelations(self) -> tuple[float, float]:
        """Pearson's r between a fish's speeds one frame apart, and one step apart."""
        follows = ~self.first[1:]
        return (
            correlation(np.sum([stretch.frame_pairs for stretch in self.stretches], axis=0)),
            correlation(pair_sums(self.speed[:-1][follows], self.speed[1:][follows])),
        )


def observe(trials: Trial | Sequence[Trial], settings: Settings | None = None) -> Observations:
    """Sample the trials' speeds as Bode and Seitz do."""
    settings = settings or Settings()
    trials = [trials] if isinstance(trials, Trial) else trials
    names = [str(number if trial.name is None else trial.name) for number, trial in enumerate(trials, 1)]
    if not names:
        raise ValueError("there must be at least one trial")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"each trial needs a name of its own, but more than one is called {repeated[0]!r}")
    stretches = []
    for name, trial in zip(names, trials, strict=True):
        try:
            stretches += _sample(trial, name, settings)
        except ValueError as error:
            raise ValueError(f"trial {name}: {error}") from None
    if not stretches:
        raise ValueError("no frame has a condition, so there is nothing to analyse")
    return Observations(tuple(stretches), settings.step_s)


def neighbour_speeds(positions: Floats, speeds: Floats) -> Floats:
    """(moments, fish) speed of each fish's nearest neighbour; NaN for a fish that has none."""
    return np.take_along_axis(speeds, _nearest_seen(positions)[0], axis=1)


def pair_sums(x: Floats, y: Floats) -> Floats:
    """What a correlation needs of the pairs without NaN, in a form that adds up over trials."""
    columns = np.stack([np.ones(x.size), x.ravel(), y.ravel()])[:, ~np.isnan(x + y).ravel()]
    return columns @ columns.T


def correlation(sums: Floats) -> float:
    (xx, xy), (_, yy) = sums[0, 0] * sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:])
    return float(xy / math.sqrt(xx * yy)) if min(xx, yy) > 0 else math.nan


def _nearest_seen(positions: Floats) -> tuple[Indices, Floats]:
    return nearest_neighbour(np.where(np.isfinite(positions), positions, 1e100))


def _sample(trial: Trial, name: str, settings: Settings) -> list[Stretch]:
    positions, times = check_tracks(trial.positions, trial.fps, trial.times)
    labels = _labels(trial.conditions, len(times))
    if settings.step_s * trial.fps < 1:
        raise ValueError(f"step_s of {settings.step_s:g} is less than one frame at {trial.fps:g} fps")
    # Trackers give merged fish one position, and their equal speeds would pass for imitation.
    positions = np.where(_nearest_seen(positions)[1][..., None] == 0, np.nan, positions)
    motion = measure_motion(positions, trial.fps, times, settings.smoothing_s, settings.jump_factor)
    speeds, steps = motion.speeds, np.linalg.norm(np.diff(positions, axis=0), axis=-1)
    pixel = smallest_step(steps[np.isfinite(steps)])
    resolution = pixel * trial.fps / smoothing_frames(settings.smoothing_s, trial.fps)

    stretches = []
    for run in runs(labels):
        if not (condition := str(labels[run.start])):
            continue
        clock = times[run] - times[run.start]
        # Samples fall mid-step, so that their smoothing doesn't reach into the next condition.
        planned = int((clock[-1] + 1.5 / trial.fps) / settings.step_s)
        wanted = (np.arange(planned) + 0.5) * settings.step_s - 0.01 / trial.fps
        frames = run.start + nearest_index(clock, wanted)
        on_time = np.abs(clock[frames - run.start] - wanted) < min(1.5 / trial.fps, settings.step_s / 2)
        has_company = positions.shape[1] > 1
        ticks = np.flatnonzero(on_time & has_company & ~np.isnan(speeds[frames]).any(axis=1))
        frames = frames[ticks]
        followed = run.start + np.flatnonzero(np.diff(clock) < 1.5 / trial.fps)  # not by a dropped frame
        stretches.append(
            Stretch(
                trial=name,
                group=name if trial.group is None else str(trial.group),
                condition=condition,
                ticks=ticks,
                frames=frames,
                times=times[frames],
                positions=motion.positions[frames],
                velocities=motion.velocities[frames],
                planned=planned,
                frame_pairs=pair_sums(speeds[followed], speeds[followed + 1]),
                resolution=resolution,
            )
        )
    return stretches


def nearest_index(ordered: NDArray, wanted: NDArray) -> Indices:
    """Where in `ordered` the value nearest to each of `wanted` lies."""
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)


def _labels(conditions: ArrayLike | None, frames: int) -> NDArray:
    if conditions is None:
        return np.full(frames, WHOLE_TRIAL)
    labels = np.asarray(conditions)
    if labels.shape != (frames,):
        raise ValueError(f"conditions must have the shape ({frames},), one per frame, not {labels.shape}")
    unlabelled = (labels != labels) | np.equal(labels.astype(object), np.array(None))  # NaN or None
    return np.where(unlabelled, "", labels.astype(str))
