"""The network in, a policy's decision out. It runs on message time with a recorded seed, so it repeats."""

import math
import operator
import traceback
from collections.abc import Callable

import numpy as np

from rig.bus.messages import Decision, Network, Stimulus, Tracks
from rig.errors import UserError
from rig.experiment.model import Experiment
from stimulus.policies import policy_maker
from stimulus.policy import Follow, Policy, Rotate, Shoal
from stimulus.protocol import Condition


class DecidingStage:
    def __init__(self, experiment: Experiment) -> None:
        assert experiment.protocol
        self._protocol, self._fish = experiment.protocol, experiment.fish
        self._lifetime_ns = round(experiment.limits.stale_s * 1e9)
        self._makers = {c.label: _load(c, experiment) for c in self._protocol.conditions if c.closed_loop}
        self._step, self._began_s = -1, 0.0
        self._policy: Policy | None = None
        self.first_error: str | None = None

    def step(self, network: Network, tracks: Tracks, stimulus: Stimulus) -> Decision | None:
        """`tracks` and `stimulus` are those that the network names. None outside closed-loop conditions."""
        condition = self._protocol.condition(stimulus.condition)
        if condition is None or not condition.closed_loop:
            return None
        if fresh := stimulus.step != self._step:
            self._step, self._began_s, self._policy = stimulus.step, network.time_s, None
            self._rng = np.random.default_rng([self._protocol.seed, stimulus.step])
        decision = Decision(
            frame=network.frame,
            time_s=network.time_s,
            network_seq=network.seq,
            step=stimulus.step,
            fresh=fresh,
            expires_ns=network.arrival_ns + self._lifetime_ns,
        )
        try:
            self._policy = self._policy or self._makers[condition.label]()
            self._fill_in(decision, self._policy.decide(self._shoal(network, tracks)), condition)
        except Exception:  # a fault in a policy costs a neutral picture, not the trial
            self.first_error = self.first_error or traceback.format_exc()
        return decision

    def forget(self) -> None:
        """Start the next step with a new policy, as a restarted process does."""
        self._step = -1

    def _shoal(self, network: Network, tracks: Tracks) -> Shoal:
        arrays = (
            tracks.positions,
            tracks.headings,
            network.weights,
            network.stimulus_weights,
            network.influence,
        )
        positions, headings, weights, stimulus_weights, influence = map(np.copy, arrays)
        time_s, leader = network.time_s - self._began_s, network.leader if network.leader >= 0 else None
        return Shoal(time_s, positions, headings, weights, stimulus_weights, influence, leader, self._rng)

    def _fill_in(self, decision: Decision, action: object, condition: Condition) -> None:
        patch = condition.pattern == "patch"
        if patch and isinstance(action, Follow) and 0 <= operator.index(action.fish) < self._fish:
            decision.target = int(action.fish)
        elif not patch and isinstance(action, Rotate) and math.isfinite(action.speed_deg_s):
            decision.speed_deg_s = float(action.speed_deg_s)
        elif action is not None:
            allowed = f"Follow(0 to {self._fish - 1})" if patch else "Rotate(a finite speed)"
            raise ValueError(f"In {condition.label!r}, decide must return {allowed} or None, not {action!r}.")


def _load(condition: Condition, experiment: Experiment) -> Callable[[], Policy]:
    try:
        return policy_maker(condition, experiment.fish, experiment.limits.speed_deg_s)
    except Exception as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        raise UserError(f"The policy {condition.policy} can't be loaded. {cause}") from None
