"""Decides what the projector shows."""

from collections.abc import Mapping

import numpy as np

from calibration import Calibration
from rig.bus.messages import Decision, Stimulus, Tracks
from rig.experiment.model import Experiment
from stimulus.director import Director
from stimulus.playback import Playback
from stimulus.policy import Action, Follow, Rotate


class ShowingStage:
    """Age is judged by the computer's clock, since a camera's may drift from it."""

    def __init__(
        self, experiment: Experiment, calibration: Calibration, playbacks: Mapping[str, Playback]
    ) -> None:
        assert experiment.protocol
        self.director = Director(experiment.protocol, calibration.arena.centre, experiment.limits, playbacks)
        self._stale_ns = experiment.limits.stale_s * 1e9
        self._places, self._seen_ns = np.full((experiment.fish, 2), np.nan), np.zeros(experiment.fish)
        self._step = -1

    def step(self, time_s: float, now_ns: int, tracks: Tracks | None, decision: Decision | None) -> Stimulus:
        """The picture for `time_s`, given the newest tracks and the newest decision."""
        if tracks:
            seen = ~np.isnan(tracks.positions[:, 0])
            self._places[seen], self._seen_ns[seen] = tracks.positions[seen], tracks.arrival_ns
        self._places[now_ns - self._seen_ns > self._stale_ns] = np.nan
        if decision and (now_ns > decision.expires_ns or decision.step != self._step):
            decision = None
        self._step, label, field = self.director.step(time_s, _action(decision), self._places)
        return Stimulus(
            time_s=time_s,
            step=self._step,
            condition=label,
            field=field,
            frame=tracks.frame if tracks else None,
            arrival_ns=tracks.arrival_ns if tracks else None,
            decision_frame=decision.frame if decision and decision.step == self._step else None,
        )


def _action(decision: Decision | None) -> Action:
    if decision and decision.target is not None:
        return Follow(decision.target)
    return Rotate(decision.speed_deg_s) if decision and not np.isnan(decision.speed_deg_s) else None
