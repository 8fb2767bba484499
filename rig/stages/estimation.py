"""Tracks and the stimulus in, the network out."""

from calibration import Calibration
from estimator.network import NetworkSettings, NetworkStream
from rig.bus.messages import Network, Stimulus, Tracks


class EstimationStage:
    def __init__(self, fish: int, fps: float, settings: NetworkSettings, calibration: Calibration) -> None:
        self._stream = NetworkStream(fish, fps, settings, 1.0 if calibration.unit == "cm" else None)
        self.forget()

    def forget(self) -> None:
        """Make the next frame a reset, as it is for a restarted process."""
        self._step: int | None = -1  # no protocol has this step

    def step(self, tracks: Tracks, stimulus: Stimulus | None) -> Network:
        """`stimulus` is what was on show at the tracks' frame."""
        step = stimulus.step if stimulus else None
        reset, self._step = step != self._step, step
        if reset:  # no window straddles two conditions
            self._stream.reset()
        directions = stimulus.field.direction(tracks.positions) if stimulus else None
        estimate = self._stream.step(tracks.time_s, tracks.positions, directions)
        return Network(
            seq=tracks.seq,
            frame=tracks.frame,
            time_s=tracks.time_s,
            arrival_ns=tracks.arrival_ns,
            tracks_seq=tracks.seq,
            stimulus_seq=stimulus.seq if stimulus else None,
            reset=reset,
            weights=estimate.weights,
            stimulus_weights=estimate.stimulus_weights,
            influence=estimate.influence,
            s_att=estimate.s_att,
            s_stim=estimate.s_stim,
            s_auto=estimate.s_auto,
            h_influ=estimate.h_influ,
            h_stim=estimate.h_stim,
            h_influ_recent=estimate.h_influ_recent,
            h_stim_recent=estimate.h_stim_recent,
            leader=estimate.leader,
            leader_confidence=estimate.leader_confidence,
        )
