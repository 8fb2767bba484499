"""Recomputes a session's networks and decisions from the messages that each one names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rig.bus.messages import Decision, Message, Network, Stimulus, Tracks
from rig.experiment.model import Experiment
from rig.session.cursor import Cursor
from rig.session.reader import Session
from rig.stages.deciding import DecidingStage
from rig.stages.estimation import EstimationStage

TOLERANCE = 1e-6  # relative; on the machine that recorded a session, the values are identical


@dataclass
class Tally:
    checked: int = 0
    differing: int = 0
    first: str = ""  # where the first difference is
    largest: float = 0.0

    def compare(self, recorded: Network | Decision, recomputed: Message | None) -> None:
        self.checked += 1
        if recomputed is None:
            self._note(recorded, "the whole message")
            return
        names = [name for name in recorded.__struct_fields__ if name not in Message.__struct_fields__]
        old, new = (
            [np.array(getattr(m, name), float).ravel() for name in names] for m in (recorded, recomputed)
        )
        all_old, all_new = np.concatenate(old), np.concatenate(new)
        if np.array_equal(all_old, all_new, equal_nan=True):
            return
        self.largest = float(np.fmax.reduce(np.abs(all_old - all_new), initial=self.largest))
        if np.allclose(all_old, all_new, TOLERANCE, TOLERANCE, equal_nan=True):  # as on another machine
            return
        for name, before, after in zip(names, old, new, strict=True):
            if not np.allclose(before, after, TOLERANCE, TOLERANCE, equal_nan=True):
                self._note(recorded, name)
                return

    def _note(self, recorded: Network | Decision, what: str) -> None:
        self.differing += 1
        self.first = self.first or f"{what} at frame {recorded.frame}"


class Verification:
    def __init__(self, session: Session, experiment: Experiment, decisions: bool) -> None:
        self._session, self._experiment, self._with_decisions = session, experiment, decisions
        self.networks, self.decisions = Tally(), Tally()

    def steps(self) -> Iterator[None]:
        """Does the work, yielding after each network."""
        session, experiment, manifest = self._session, self._experiment, self._session.manifest
        estimation = EstimationStage(manifest.fish, manifest.fps, experiment.estimator, manifest.calibration)
        all_tracks, all_stimuli = Cursor(session, Tracks), Cursor(session, Stimulus)
        decisions = session.messages(Decision) if self._with_decisions else iter(())
        decision = next(decisions, None)
        deciding = DecidingStage(experiment) if decision else None
        expected_seq = 0
        for network in session.messages(Network):
            tracks = all_tracks.seek(network.tracks_seq)
            stimulus = None if network.stimulus_seq is None else all_stimuli.seek(network.stimulus_seq)
            if network.seq != expected_seq:  # the estimator's process was restarted
                estimation.forget()
            expected_seq = network.seq + 1
            self.networks.compare(network, estimation.step(tracks, stimulus))
            if deciding and stimulus and decision and decision.network_seq == network.seq:
                if decision.seq == 0:  # the policy's process was started, or restarted
                    deciding.forget()
                self.decisions.compare(decision, deciding.step(network, tracks, stimulus))
                decision = next(decisions, None)
            yield
