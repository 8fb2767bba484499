"""Frames in, tracks out."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from calibration import Calibration
from rig.bus.messages import Encounter, Tracks
from rig.errors import UserError
from rig.experiment.model import Experiment
from tracker import WEIGHTS
from tracker.absences import Absences
from tracker.census import Census
from tracker.encounters import Meeting
from tracker.models import load_detector
from tracker.search import Region, measure_body_length
from tracker.sources import Frame
from tracker.tracker import Tracker


class TrackingStage:
    def __init__(
        self, experiment: Experiment, calibration: Calibration, previews: Iterable[np.ndarray]
    ) -> None:
        """The first preview shows the fish where they start. Later ones are used only if it shows none."""
        self._calibration, self._fish = calibration, experiment.fish
        # A live loop leaves the other cores to the other stages. A replay has no deadline to protect.
        threads = 1 if experiment.protocol else min(os.cpu_count() or 1, 4)
        detector, previews = (
            load_detector(Path(experiment.tracking.weights or WEIGHTS), threads),
            iter(previews),
        )
        first = next(previews)
        lengths = (
            measure_body_length(detector, image, Region(calibration), experiment.fish)
            for image in chain([first], previews)
        )
        length = experiment.tracking.body_length_px or next(filter(None, lengths), None)
        if length is None:
            raise UserError(
                "No fish were found in the picture. Check the light and the arena. If the fish come later, "
                "give their length with --body-length-px (body_length_px under [tracking] in an experiment)."
            )
        self.found = {"body_length_px": length, "provider": detector.provider}
        self._tracker = Tracker(detector, calibration, experiment.fish, length)
        self._tracker.find_fish(first)
        self.begin()

    def begin(self) -> None:
        """The frames so far were a warm-up. The next has the trial's own number and time."""
        self._tracker.restart_clock()
        self._census, self._absences = Census(self._fish), Absences(self._fish)
        self._meetings: list[Meeting] = []
        self._warnings: list[str] = []

    def step(self, frame: Frame, arrival_ns: int) -> Tracks:
        self._calibration.require_size(frame.image.shape)
        sighting = self._tracker.step(frame)
        self._census.count(sighting)
        self._warnings += self._absences.step(frame.time_s, sighting.confidence > 0)
        self._meetings += sighting.meetings
        return Tracks(
            frame=frame.number,
            time_s=frame.time_s,
            arrival_ns=arrival_ns,
            positions_px=sighting.positions,
            positions=self._calibration.camera_to_tank(sighting.positions),
            headings=self._calibration.headings_in_tank(sighting.positions, sighting.headings),
            confidence=sighting.confidence,
        )

    def encounters(self, last: bool = False) -> list[Encounter]:
        """Those that have ended since the last call. After the `last` frame, all the others too."""
        ended, self._meetings = self._meetings + (self._tracker.unfinished_meetings() if last else []), []
        return [Encounter(**meeting._asdict()) for meeting in ended]

    def warnings(self, last: bool = False) -> list[str]:
        """What the operator should know, new since the last call. After the `last` frame, the census too."""
        news, self._warnings = self._warnings, []
        return [*news, complaint] if last and (complaint := self._census.complaint()) else news
