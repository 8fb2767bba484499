"""A virtual school with a known influence network.

The fish swim as small tetras do: about twice a second each one picks a turn, makes it in a burst of speed,
and coasts. The turn adds up its neighbours' pull, the projected pattern, the walls, a swerve from anyone too
close, and chance. The tank is a square in cm, from the top-left corner, with x right and y down.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_KICK_S = 0.45  # mean time from one burst to the next
_BURST_S = 0.12
_COAST_S = 0.6  # time constant of the slowing down
_TURN_S = 0.07  # time constant of a turn
_PEAK_CM_S = 11.0
_PULL = 0.7  # radians a kick towards a neighbour abeam whose influence is 1
_WANDER = 0.3  # radians a kick, by chance
_OPTOMOTOR = 1.6  # radians a kick towards a very fast pattern that moves abeam
_HALF_FLOW_CM_S = 20.0  # the pattern's speed at half that response
_PERSONAL_CM = 2.5
_WALL_CM = 5.0  # a wall is felt from this far
_MARGIN_CM = 1.0  # the nearest that a fish's centre gets to a wall
_LONGEST_STEP_S = 0.02

_HEADING, _BEND, _SPEED, _PEAK, _TURN, _SINCE, _UNTIL = range(7)  # rows of the state


def planted_leader(fish: int, leader: int = 0, ratio: float = 8.0) -> Floats:
    """An influence matrix in which `leader` pulls `ratio` times as hard as the rest. Rows sum to 1."""
    influence = np.ones((fish, fish))
    influence[:, leader] = ratio
    np.fill_diagonal(influence, 0.0)
    return influence / influence.sum(axis=1, keepdims=True) if fish > 1 else influence


class School:
    """`influence[i, j]` is j's pull on i. Rows that sum to about 1 hold a school together.

    By default all pull equally. Fish turn towards their neighbours' headings as well as their positions,
    `alignment` times as strongly. Without `avoidance` and with no influence they ignore each other wholly.
    """

    def __init__(
        self,
        fish: int,
        seed: int,
        size_cm: float = 40.0,
        influence: ArrayLike | None = None,
        alignment: float = 0.5,
        avoidance: bool = True,
    ) -> None:
        if fish < 1:
            raise ValueError(f"a school needs at least one fish, not {fish}")
        if not size_cm >= 2 * _WALL_CM:
            raise ValueError(f"the tank must be at least {2 * _WALL_CM:g} cm wide, not {size_cm}")
        self.influence = planted_leader(fish, ratio=1.0) if influence is None else np.array(influence, float)
        if self.influence.shape != (fish, fish) or not np.isfinite(self.influence).all():
            raise ValueError(f"influence must be a {fish}×{fish} matrix of finite numbers")
        self.size_cm = float(size_cm)
        self._manners = float(alignment), bool(avoidance)
        self._rng = rng = np.random.default_rng(seed)

        # A sunflower spiral starts the fish together but clear of each other.
        rank = rng.permutation(fish)
        angle = rank * math.pi * (3 - math.sqrt(5)) + rng.uniform(0, math.tau)
        radius = np.sqrt((rank + 0.5) / fish) * min(3 * math.sqrt(fish), 0.35 * size_cm)
        centre = size_cm * rng.uniform(0.45, 0.55, 2)
        self._positions = centre + radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
        self._state = np.zeros((7, fish))
        self._state[_HEADING] = rng.uniform(-math.pi, math.pi) + rng.normal(0, 0.5, fish)
        self._state[_SPEED] = self._state[_PEAK] = 0.7 * _PEAK_CM_S
        self._state[_UNTIL] = rng.uniform(0, _KICK_S, fish)
        self.step(0.0, np.zeros((fish, 2)))  # loads the compiled code

    @property
    def positions(self) -> Floats:
        """(fish, 2) centres in cm."""
        return self._positions.copy()

    @property
    def headings(self) -> Floats:
        """(fish,) radians from the x axis towards the y axis."""
        return self._state[_HEADING].copy()

    @property
    def bends(self) -> Floats:
        """(fish,) radians by which the head points further round than the tail does."""
        return self._state[_BEND].copy()

    def step(self, dt: float, flow: ArrayLike) -> None:
        """Swim for `dt` seconds. `flow` (fish, 2) is the pattern's velocity at each fish, in cm/s."""
        flow = np.ascontiguousarray(flow, np.float64)
        if flow.shape != self._positions.shape:
            raise ValueError(f"flow must have the shape {self._positions.shape}, not {flow.shape}")
        if not 0 <= dt < math.inf:
            raise ValueError(f"dt must be zero or more seconds, not {dt}")
        steps = max(1, math.ceil(dt / _LONGEST_STEP_S))
        school = self._positions, self._state, self.influence, self.size_cm, *self._manners
        for _ in range(steps):
            _swim(*school, flow, dt / steps, self._rng.standard_normal((len(flow), 3)))


@njit(cache=True)
def _swim(
    positions: Floats,
    state: Floats,
    influence: Floats,
    size: float,
    alignment: float,
    avoidance: bool,
    flow: Floats,
    dt: float,
    chance: Floats,
) -> None:
    for i in range(len(positions)):
        if state[_SINCE, i] >= state[_UNTIL, i]:
            turn, peak = _choose_kick(i, positions, state[_HEADING], influence, alignment, avoidance, flow)
            state[_TURN, i] = turn + _WANDER * chance[i, 0]
            state[_PEAK, i] = peak * math.exp(0.2 * chance[i, 1])
            state[_UNTIL, i] = _KICK_S * math.exp(0.3 * chance[i, 2])
            state[_SINCE, i] = 0.0

    for i in range(len(positions)):
        state[_SINCE, i] += dt
        burst = state[_SINCE, i] / _BURST_S
        if burst < 1:
            state[_SPEED, i] += (state[_PEAK, i] - state[_SPEED, i]) * -math.expm1(-3 * dt / _BURST_S)
        else:
            state[_SPEED, i] *= math.exp(-dt / _COAST_S)

        turned = state[_TURN, i] * -math.expm1(-dt / _TURN_S)
        state[_TURN, i] -= turned
        veer = _wall_turn_rate(positions[i, 0], positions[i, 1], state[_HEADING, i], size)
        heading = (state[_HEADING, i] + turned + veer * dt + math.pi) % math.tau - math.pi
        state[_HEADING, i] = heading

        beat = 0.5 * math.sin(math.tau * burst) if burst < 1 else 0.0
        bend = min(max(1.5 * state[_TURN, i] + 0.1 * veer + beat, -1.6), 1.6)
        state[_BEND, i] += (bend - state[_BEND, i]) * -math.expm1(-dt / 0.02)
        for axis, along in enumerate((math.cos(heading), math.sin(heading))):
            moved = positions[i, axis] + state[_SPEED, i] * along * dt
            positions[i, axis] = min(max(moved, _MARGIN_CM), size - _MARGIN_CM)


@njit(cache=True)
def _choose_kick(
    i: int,
    positions: Floats,
    headings: Floats,
    influence: Floats,
    alignment: float,
    avoidance: bool,
    flow: Floats,
) -> tuple[float, float]:
    """The turn that fish i means to make, and the speed that it means to reach."""
    hx, hy = math.cos(headings[i]), math.sin(headings[i])
    turn = hurry = 0.0
    for j in range(len(positions)):
        dx, dy = positions[j, 0] - positions[i, 0], positions[j, 1] - positions[i, 1]
        distance = math.hypot(dx, dy)
        if distance == 0:
            continue
        side, ahead = (hx * dy - hy * dx) / distance, (hx * dx + hy * dy) / distance
        turn += _PULL * influence[i, j] * (side + alignment * math.sin(headings[j] - headings[i]))
        hurry += 0.25 * influence[i, j] * ahead
        if avoidance and distance < _PERSONAL_CM:
            crowding = 1 - distance / _PERSONAL_CM
            turn -= 1.5 * crowding * math.copysign(1.0, side)
            hurry -= 1.2 * crowding * ahead

    peak = _PEAK_CM_S * math.exp(min(max(hurry, -0.7), 0.5))
    pace = math.hypot(flow[i, 0], flow[i, 1])
    if pace > 0:
        response = pace / (pace + _HALF_FLOW_CM_S)
        turn += _OPTOMOTOR * response * (hx * flow[i, 1] - hy * flow[i, 0]) / pace
        peak *= 1 + 0.6 * response * (hx * flow[i, 0] + hy * flow[i, 1]) / pace
    return min(max(turn, -1.5), 1.5), peak


@njit(cache=True)
def _wall_turn_rate(x: float, y: float, heading: float, size: float) -> float:
    """Radians a second by which a fish veers from the walls that it is heading for."""
    inward_x = max(0.0, 1 - x / _WALL_CM) - max(0.0, 1 - (size - x) / _WALL_CM)
    inward_y = max(0.0, 1 - y / _WALL_CM) - max(0.0, 1 - (size - y) / _WALL_CM)
    hx, hy = math.cos(heading), math.sin(heading)
    urgency = 0.15 * math.hypot(inward_x, inward_y) - (hx * inward_x + hy * inward_y)
    return math.copysign(12 * max(urgency, 0.0), hx * inward_y - hy * inward_x)
