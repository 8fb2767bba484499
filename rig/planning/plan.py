"""Everything that is settled before a run starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from calibration import Calibration
from rig.experiment.model import Experiment, FileCamera
from rig.session.manifest import FileReference, Manifest
from rig.session.space import table_bytes
from stimulus.playback import Playback
from stimulus.schedule import Schedule
from tracker import WEIGHTS


class Plan(NamedTuple):
    experiment: Experiment
    calibration: Calibration
    fps: float
    folder: Path
    headless: bool = True
    frames: int | None = None  # how many there will be, if that is known
    footage: tuple[Path, ...] = ()  # the files that a replay reads
    schedule: Schedule | None = None  # what a replay's footage shows, and when
    extra_files: Mapping[str, str] = {}  # text to put in the session's folder, by file name
    playbacks: Mapping[str, Playback] = {}  # for yoked conditions, by label

    @property
    def live(self) -> bool:
        """Live frames can't wait, and are filmed. Replayed ones wait their turn, and are referred to."""
        return self.experiment.protocol is not None

    @property
    def stages(self) -> list[str]:
        """The processes to run. The first is the source of the tracks, and the last the recorder."""
        if self.experiment.protocol is None:
            return ["player", "estimator", "recorder"]
        closed_loop = any(condition.closed_loop for condition in self.experiment.protocol.conditions)
        return ["camera", "estimator", *["policy"] * closed_loop, "projector", "recorder"]

    @property
    def table_bytes(self) -> float:
        return table_bytes(self.experiment.fish, self.frames or 0)

    def manifest(self) -> Manifest:
        camera = self.experiment.camera
        return Manifest(
            kind="live" if self.live else "replay",
            fish=self.experiment.fish,
            fps=self.fps,
            paced=self.live or (isinstance(camera, FileCamera) and camera.realtime),
            experiment=msgspec.to_builtins(self.experiment),
            calibration=self.calibration,
            sources=(FileReference.of(Path(camera.path), self.footage),)
            if isinstance(camera, FileCamera)
            else (),
            weights=FileReference.of(Path(self.experiment.tracking.weights or WEIGHTS)),
        )
