"""A session's tracks under its corrections, and estimates for just the stretch that a reviewer is looking at.

Refitting a stretch takes milliseconds, so a correction shows at once, however long the session is.
"""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from estimator.network import NetworkSettings, fit_network
from rig.bus.messages import Encounter, Stimulus, Tracks
from rig.conditions.timeline import Timeline
from rig.corrections.effects import correct_encounters, correct_tracks
from rig.corrections.log import Correction
from rig.export.windows import window_delay
from rig.session.reader import PER_FISH, Session
from rig.stages.layering import stimuli_shown

ENTROPIES = "h_influ_recent", "h_stim_recent"  # these look back further than one window
INDICES = "s_att", "s_stim", *ENTROPIES
CHART_POINTS = 300
MARGIN_S = 1.0  # beyond a window's own reach, for the gaps that are bridged at its edge


class Uncorrected:
    """What is read from the session, once."""

    def __init__(self, session: Session) -> None:
        self.manifest, paths = session.manifest, session.trajectories()
        self.times, self.encounters = paths.times, list(session.messages(Encounter))
        self.per_fish = {name: getattr(paths, name) for name in PER_FISH}
        self.periods = Timeline(session).periods
        # A row for each tracked frame, so that a refit sees the frames and the stimuli that a layer's does.
        tracked = session.columns(Tracks, "frame", "seq", "sent_ns")
        shown = session.columns(Stimulus, "seq", "step", "field")
        rows = np.searchsorted(shown["seq"], stimuli_shown(session, tracked), "right")  # from 1; 0 for none
        self.frames, self.fields = tracked["frame"], np.r_[np.array([None]), shown["field"]][rows]
        changes = np.flatnonzero(np.diff(np.r_[-1, shown["step"]][rows])) + 1
        self.edges = np.r_[0, changes, len(self.frames)]  # no window spans one
        self.settings = self.manifest.settings(NetworkSettings, "estimator")
        self.delay = window_delay(self.manifest)


class Shoal:
    def __init__(self, base: Uncorrected, corrections: tuple[Correction, ...]) -> None:
        self._base, self.corrections, self._fps = base, corrections, base.manifest.fps
        self.per_fish = (
            {name: values.copy() for name, values in base.per_fish.items()} if corrections else base.per_fish
        )
        correct_tracks(np.arange(len(base.times)), self.per_fish, corrections, base.manifest.calibration)
        self.encounters = correct_encounters(base.encounters, corrections)

    def network_at(self, frame: int) -> dict[str, Any] | None:
        """That of the window centred on the frame. None where there is none, as at a condition's end."""
        base = self._base
        centre = int(np.searchsorted(base.frames, frame))
        run = np.searchsorted(base.edges, centre, "right")
        if run == len(base.edges) or (row := centre + base.delay) >= base.edges[run]:
            return None
        if base.frames[centre] - frame > base.delay:  # amid dropped frames
            return None
        fitted = self._fit(max(base.edges[run - 1], row - self._reach), row + 1)
        return {name: values[-1] for name, values in fitted.items() if name not in ENTROPIES}

    def indices(self, start_s: float, end_s: float) -> list[dict[str, Any]]:
        """Points for a chart, each placed at its window's centre."""
        base, points = self._base, []
        times = base.times[base.frames]
        start, stop = np.searchsorted(times, [start_s, end_s]).tolist()
        every = max((stop - start) // CHART_POINTS, 1)
        for first, last in pairwise(base.edges.tolist()):
            rows = range(max(start, first) + base.delay, min(stop + base.delay, last), every)
            if rows:
                origin = max(first, rows[0] - self._reach - round(base.settings.recent_s * self._fps))
                fitted = self._fit(origin, rows[-1] + 1)
                points += [
                    {"time_s": times[row - base.delay]}
                    | {n: fitted[n][row - origin] for n in (*INDICES, "influence")}
                    for row in rows
                ]
        return points

    @cached_property
    def speed_states(self) -> tuple[np.ndarray, np.ndarray] | str:
        """The time of each sample and each fish's state in it, under model 3; or why there are none."""
        # Imported here, as the first picture needn't wait a second for it.
        from estimator.hmm import NotEnoughData, Trial, fit_speed_hmm, observe

        base = self._base
        labels = np.full(len(base.times), "" if base.periods else "all", object)
        for period in base.periods:
            labels[period.frames] = period.label
        try:
            seen = observe(Trial(self.per_fish["positions"], self._fps, base.times, labels))
            if not seen.edges[-1]:
                raise NotEnoughData("The speed models need two or more fish, all seen at once.")
            fit = fit_speed_hmm(
                seen.speed, seen.neighbour_speed, seen.segment, resolution=seen.resolution or None
            )
        except ValueError as reason:
            return str(reason)
        return np.concatenate([stretch.times for stretch in seen.stretches]), seen.grid(fit.states)

    @property
    def _reach(self) -> int:
        return 2 * self._base.delay + round(MARGIN_S * self._fps)

    def _fit(self, first: int, stop: int) -> dict[str, np.ndarray]:
        base, frames = self._base, self._base.frames[first:stop]
        positions = self.per_fish["positions"][frames]
        directions = np.zeros_like(positions)
        for row, field in enumerate(base.fields[first:stop]):
            if field:
                directions[row] = field.direction(positions[row])
        units_per_cm = 1.0 if base.manifest.calibration.unit == "cm" else None
        network = fit_network(
            positions, self._fps, directions, base.times[frames], base.settings, units_per_cm
        )
        return {name: getattr(network.indices, name) for name in INDICES} | {
            name: getattr(network, name) for name in ("influence", "weights", "stimulus_weights")
        }
