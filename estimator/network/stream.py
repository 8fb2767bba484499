"""The network of a live trial, a frame at a time."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..kinematics import Floats
from .evidence import LeaderWatch
from .indices import compute_indices
from .scene import BRIDGE_S, Observer, Scene, Tracks
from .settings import NetworkSettings, Timing
from .velocity import VelocityModel


@dataclass(frozen=True, slots=True)
class NetworkFrame:
    """The estimate at one frame. Weights are speeds, in the positions' unit per second; NaN is undefined."""

    weights: Floats  # (fish, fish): [i, j] is j's pull on i; the diagonal is autonomous
    stimulus_weights: Floats  # (fish,)
    influence: Floats  # (fish,) each fish's summed pull on the others
    coverage: Floats  # (fish,) share of the window in which the fish was measured
    s_att: float
    s_stim: float
    s_auto: float
    h_influ: float  # since the last reset
    h_stim: float
    h_influ_recent: float  # over the last `recent_s`
    h_stim_recent: float
    leader: int  # from 0, or -1 for no clear leader
    leader_confidence: float  # in the best candidate, named or not; NaN until there is enough to test


class NetworkStream:
    """Gives, frame by frame and in constant memory, exactly what `fit_network` gives for the same frames."""

    def __init__(
        self,
        fish: int,
        fps: float,
        settings: NetworkSettings = NetworkSettings(),  # noqa: B008 (it is frozen)
        units_per_cm: float | None = None,
    ) -> None:
        if fish < 1:
            raise ValueError(f"a network needs at least one fish, not {fish}")
        self.fish, self.fps, self.settings = fish, fps, settings
        self._units_per_cm = units_per_cm
        self._timing = timing = Timing.of(settings, fps)
        reach = timing.window + 3 * (timing.lag + timing.span + timing.turn) + 4
        self._history_s = max(settings.recent_s, reach / fps + BRIDGE_S + 1)  # the leader test waits 1 s
        self.reset()
        self.step(0.0, np.zeros((fish, 2)))  # loads the compiled code now, not in the trial's first frame
        self.reset()

    def reset(self) -> None:
        """Start a new condition: nothing before this call affects anything after it."""
        fish = self.fish
        self._observer = Observer(fish, self._timing, self.settings)
        self._model = VelocityModel(fish, self._timing, self.settings, self._units_per_cm)
        self._leader = LeaderWatch(fish, self._timing, self.settings)
        self._frames = 0
        times, shape = np.empty(64), (64, fish, 2)
        tracks = Tracks(times, np.empty(shape), np.empty(shape), np.empty(shape[:2], np.bool_))
        # Recent frames, oldest first: the tracks, the scene, and the running shares of the entropies.
        self._history: list[Any] = [*tracks, *Scene.empty(times, fish)[1:], np.empty((64, 2, fish))]

    def step(self, time_s: float, positions: ArrayLike, stimulus: ArrayLike | None = None) -> NetworkFrame:
        """Take in one frame: positions (fish, 2), NaN where unseen, and the stimulus direction at each."""
        self._check(time_s, positions, stimulus)
        if self._frames == len(self._history[0]):
            self._make_room()
        now = self._frames
        history = [array[: now + 1] for array in self._history]
        tracks, scene = Tracks(*history[:4]), Scene(history[0], *history[4:8])
        tracks.times[now] = time_s
        tracks.positions[now] = positions
        tracks.stimulus[now] = 0.0 if stimulus is None else stimulus
        self._frames += 1

        self._observer.advance(tracks, scene, now)
        weights, stimulus_weights, _, coverage = self._model.advance(scene, now)
        recent_s = float(self.settings.recent_s)
        influence, indices = compute_indices(scene.times, weights, stimulus_weights, recent_s, history[8])
        leader = self._leader.advance(scene)
        values: list[Any] = [*indices[:, 0].tolist(), leader.fish, leader.confidence]
        return NetworkFrame(weights[0], stimulus_weights[0], influence[0], coverage[0], *values)

    def _check(self, time_s: float, positions: ArrayLike, stimulus: ArrayLike | None) -> None:
        previous = self._history[0][self._frames - 1] if self._frames else -math.inf
        if not previous < time_s < math.inf:
            raise ValueError(f"time must be finite and increase, but {time_s} follows {previous}")
        shape = (self.fish, 2)
        if np.shape(positions) != shape:
            raise ValueError(f"positions must have the shape {shape}, not {np.shape(positions)}")
        if stimulus is not None and np.shape(stimulus) != shape:
            raise ValueError(f"stimulus must have the shape {shape}, not {np.shape(stimulus)}")

    def _make_room(self) -> None:
        """Forget the frames that nothing looks back to, and leave as much room again as the rest take."""
        times = self._history[0]
        first = max(0, int(np.searchsorted(times, times[-1] - self._history_s)) - 2)
        self._frames -= first
        self._history = [np.concatenate([old[first:], np.empty_like(old[first:])]) for old in self._history]
