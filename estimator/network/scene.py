"""What the models see at each frame: where the fish are, how they move, and where the stimulus points."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..kinematics import Flags, Floats, check_tracks, find_jumps, frame_before, jump_memory, kernel, smooth
from .settings import NetworkSettings, Timing

# A fish lost this briefly still has a bearing from the others, along its last course. Leaving it out would
# switch its column off and on, which the fit would read as evidence. It has no velocity meanwhile.
BRIDGE_S = 0.3


class Tracks(NamedTuple):
    """The input, frame by frame."""

    times: Floats  # (frames,)
    positions: Floats  # (frames, fish, 2)
    stimulus: Floats  # (frames, fish, 2)
    jumps: Flags  # (frames, fish), found here


class Scene(NamedTuple):
    """Row t describes the moment `Timing.delay` frames before frame t, and uses no later frame."""

    times: Floats  # (frames,)
    positions: Floats  # (frames, fish, 2) smoothed, and bridged over brief gaps
    velocities: Floats  # (frames, fish, 2) NaN unless measured
    stimulus: Floats  # (frames, fish, 2) unit or zero
    jitter: Floats  # (frames, fish) see `kinematics.find_jumps`

    @classmethod
    def empty(cls, times: Floats, fish: int) -> "Scene":
        shape = (len(times), fish, 2)
        return cls(times, np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape[:2]))


class Observer:
    """Turns tracks into a scene, all at once or a frame at a time."""

    def __init__(self, fish: int, timing: Timing, settings: NetworkSettings) -> None:
        self._timing = timing
        self._jump_factor = float(settings.jump_factor)
        self._memory = jump_memory(fish)

    def advance(self, tracks: Tracks, scene: Scene, start: int) -> None:
        """Fill the scene's rows from `start` on."""
        times, positions, _, jumps = tracks
        fps, span, delay = self._timing[:3]
        find_jumps(times, positions, start, fps, self._jump_factor, *self._memory, jumps, scene.jitter)
        smooth(times, positions, jumps, start, fps, span, delay, scene.positions, scene.velocities)
        _complete(tracks, scene, start, fps, delay)


def observe(
    positions: ArrayLike,
    fps: float,
    stimulus: ArrayLike | None,
    times: ArrayLike | None,
    settings: NetworkSettings,
) -> Scene:
    """Check a whole recording and turn it into a scene."""
    positions, times = check_tracks(positions, fps, times)
    if stimulus is None:
        stimulus = np.zeros_like(positions)
    stimulus = np.require(stimulus, np.float64, ["C", "W", "E"])
    if stimulus.shape != positions.shape:
        raise ValueError(f"stimulus must have the positions' shape {positions.shape}, not {stimulus.shape}")
    frames, fish, _ = positions.shape
    scene = Scene.empty(times, fish)
    tracks = Tracks(times, positions, stimulus, np.empty((frames, fish), np.bool_))
    Observer(fish, Timing.of(settings, fps), settings).advance(tracks, scene, 0)
    return scene


@kernel
def bearing(x: float, y: float, to_x: float, to_y: float) -> tuple[float, float, float]:
    """The unit vector from one fish to another, or zero; and their distance, NaN if either is missing."""
    dx, dy = to_x - x, to_y - y
    distance = math.sqrt(dx * dx + dy * dy)
    if distance > 1e-11 * (abs(x) + abs(y)):  # any nearer, and the direction would be a rounding error
        return dx / distance, dy / distance, distance
    return 0.0, 0.0, math.nan if math.isnan(distance) else 0.0


@kernel
def _complete(tracks: Tracks, scene: Scene, start: int, fps: float, delay: int) -> None:
    """Bridge brief gaps in the positions, and delay the stimulus to match them."""
    times, positions, velocities, stimulus, _ = scene
    seen_at, shown = tracks.positions, tracks.stimulus
    for t in range(start, len(times)):
        moment = frame_before(times, t, delay / fps, fps)
        for i in range(positions.shape[1]):
            s = t
            while s and math.isnan(velocities[s, i, 0]) and times[t] - times[s - 1] < BRIDGE_S + 0.1 / fps:
                s -= 1
            if s < t:
                for axis in range(2):
                    course = velocities[s, i, axis] * (times[t] - times[s])
                    positions[t, i, axis] = positions[s, i, axis] + course

            # The stimulus at a fish is only known in frames where the fish was seen.
            x = y = 0.0
            s = t if moment < 0 else moment
            while s >= 0 and times[t] - times[s] < BRIDGE_S + (delay + 0.1) / fps:
                if math.isfinite(seen_at[s, i, 0] + seen_at[s, i, 1] + shown[s, i, 0] + shown[s, i, 1]):
                    x, y = shown[s, i, 0], shown[s, i, 1]
                    break
                s -= 1
            scale = 1 / math.sqrt(x * x + y * y) if x * x + y * y > 0 else 0.0
            stimulus[t, i, 0], stimulus[t, i, 1] = x * scale, y * scale
