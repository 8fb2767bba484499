"""The whole loop in one process, on a simulated clock: seeded, and as fast as it can go."""

from pathlib import Path

import msgspec
import numpy as np
import pygame

from rig.bus.messages import Event, FrameArrived, FrameFilmed, Message, Numbering, Tracks, Truth
from rig.experiment.model import Experiment, VirtualCamera
from rig.session.manifest import VIDEO, Manifest
from rig.session.reader import Session, open_session
from rig.session.video import VideoWriter
from rig.session.writer import RecordingWriter, create_session
from rig.stages.estimation import EstimationStage
from rig.stages.showing import ShowingStage
from rig.stages.tracking import TrackingStage
from rig.virtual.tank import VirtualTank
from stimulus.fields import Field
from stimulus.painter import Painter
from stimulus.screen import grey_pixels
from tracker.sources import Frame

JITTER_PX = 0.3  # of positions, when there are no pixels to track


def simulate(experiment: Experiment, folder: Path, pixels: bool = False) -> Session:
    """Run a trial on the virtual tank and record it.

    With `pixels`, the tracker follows the fish through the virtual camera, and the video is recorded.
    Without, the tracks are the true positions plus a tracker's jitter, which is far quicker.
    """
    camera = experiment.camera
    assert isinstance(camera, VirtualCamera) and experiment.protocol
    tank = VirtualTank(experiment.fish, camera.seed)
    calibration = tank.optics
    showing = ShowingStage(experiment.protocol.schedule(calibration.arena.centre))
    estimation = EstimationStage(experiment.fish, camera.fps, experiment.estimator, calibration)
    settings = msgspec.to_builtins(experiment)
    create_session(
        folder,
        Manifest(
            kind="simulation",
            fish=experiment.fish,
            fps=camera.fps,
            experiment=settings,
            calibration=calibration,
        ),
    )
    writer, numbering = RecordingWriter(folder), Numbering()
    eye = _Pixels(experiment, tank, folder) if pixels else _Jitter(tank, camera.seed)

    def record(message: Message) -> None:
        numbering.stamp(message, 0)
        writer.write(message)

    tracks = None
    for frame in range(round(showing.end_s * camera.fps)):
        time_s = frame / camera.fps
        record(stimulus := showing.step(time_s, tracks))
        record(truth := tank.swim(frame, time_s, stimulus.field))
        record(FrameArrived(frame=frame, time_s=time_s, arrival_ns=0))
        record(tracks := eye.track(truth, stimulus.field))
        record(estimation.step(tracks, stimulus))
        if pixels:
            record(FrameFilmed(frame=frame))
    eye.close()
    record(Event(time_s=showing.end_s, stage="recorder", kind="closed"))
    writer.close()
    return open_session(folder)


class _Jitter:
    def __init__(self, tank: VirtualTank, seed: int) -> None:
        self._optics, self._rng = tank.optics, np.random.default_rng([seed, 2])
        self._px_per_cm = (
            np.ptp(tank.optics.tank_to_camera(tank.optics.arena.outline())) / tank.school.size_cm
        )

    def track(self, truth: Truth, _: Field) -> Tracks:
        jitter = self._rng.normal(0, JITTER_PX, truth.positions.shape)
        return Tracks(
            frame=truth.frame,
            time_s=truth.time_s,
            arrival_ns=0,
            positions_px=truth.positions_px + jitter,
            positions=truth.positions + jitter / self._px_per_cm,
            headings=truth.headings,
            confidence=np.ones(len(jitter)),
        )

    def close(self) -> None:
        pass


class _Pixels:
    def __init__(self, experiment: Experiment, tank: VirtualTank, folder: Path) -> None:
        assert tank.optics.projector_size and experiment.camera.fps
        self._camera, self._painter = tank.camera, Painter(experiment.dots, tank.optics)
        self._surface = pygame.Surface(tank.optics.projector_size, depth=32)
        self._tracking = TrackingStage(experiment, tank.optics, [self._photograph(None)])
        self._video = VideoWriter(folder / VIDEO, tank.optics.camera_size, experiment.camera.fps)

    def track(self, truth: Truth, field: Field) -> Tracks:
        image = self._photograph(field)
        self._video.write(image, truth.time_s)
        return self._tracking.step(Frame(truth.frame, truth.time_s, image), 0)

    def close(self) -> None:
        self._video.close()

    def _photograph(self, field: Field | None) -> np.ndarray:
        self._painter.paint(self._surface, field)
        return self._camera.photograph(grey_pixels(self._surface))
