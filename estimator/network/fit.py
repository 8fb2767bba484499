"""The network of a whole recording."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..kinematics import Floats
from .indices import Indices, component_shares, compute_indices
from .scene import Scene, observe
from .settings import NetworkSettings, Timing
from .velocity import VelocityModel


@dataclass(frozen=True)
class Network:
    """A fitted network for each frame. Weights are speeds, in the positions' unit per second.

    Row t uses only frames up to t. It is NaN until the window has filled, and where a fish was measured for
    too little of it.
    """

    times: Floats  # (frames,)
    weights: Floats  # (frames, fish, fish): [t, i, j] is j's pull on i; the diagonal is autonomous
    stimulus_weights: Floats  # (frames, fish); NaN while no fish has a stimulus
    autonomous: Floats  # (frames, fish, 2) each fish's own preferred velocity, d
    coverage: Floats  # (frames, fish) share of the window in which the fish was measured
    delay_s: float  # plot row t at `times[t] - delay_s`, the centre of its window
    settings: NetworkSettings

    @property
    def influence(self) -> Floats:
        """(frames, fish) each fish's summed pull on the others."""
        return self._indices[0]

    @property
    def indices(self) -> Indices:
        """S_att, S_stim, the autonomous sum and the entropies, as a live stream gives them."""
        return Indices(*self._indices[1])

    @cached_property
    def shares(self) -> Floats:
        """(frames, fish, 3) each fish's coordination, stimulus and autonomous shares, which sum to 1."""
        return component_shares(self.weights, self.stimulus_weights)

    @cached_property
    def _indices(self) -> tuple[Floats, Floats]:
        frames, fish = self.stimulus_weights.shape
        running, recent_s = np.empty((frames, 2, fish)), float(self.settings.recent_s)
        return compute_indices(self.times, self.weights, self.stimulus_weights, recent_s, running)


def fit_network(
    positions: ArrayLike,
    fps: float,
    stimulus: ArrayLike | None = None,
    times: ArrayLike | None = None,
    settings: NetworkSettings = NetworkSettings(),  # noqa: B008 (it is frozen)
    units_per_cm: float | None = None,
) -> Network:
    """Estimate who pulls on whom at every frame of one condition.

    `positions` is (frames, fish, 2) in any unit, with NaN for gaps. `stimulus` has the same shape: the
    direction of the stimulus at each fish, or zero. `times` are seconds, and default to steps of 1 / fps.
    Only the `kawashima2023` preset needs `units_per_cm`.
    """
    return fit_scene(observe(positions, fps, stimulus, times, settings), fps, settings, units_per_cm)


def fit_scene(
    scene: Scene, fps: float, settings: NetworkSettings, units_per_cm: float | None, every: int = 1
) -> Network:
    """Fit the windows that end at every `every`-th frame of a scene."""
    timing = Timing.of(settings, fps)
    fitted = VelocityModel(scene.positions.shape[1], timing, settings, units_per_cm).advance(scene, 0, every)
    delay_s = (timing.window - 1 + timing.lag + timing.span) / 2 / fps
    return Network(scene.times[::every].copy(), *fitted, delay_s, settings)
