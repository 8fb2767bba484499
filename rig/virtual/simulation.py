"""The whole loop in one process, on a simulated clock: seeded, and as fast as it can go."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import pygame

from rig.bus.messages import Event, FrameArrived, FrameFilmed, Message, Numbering, Tracks, Truth
from rig.experiment.model import Experiment, VirtualCamera
from rig.experiment.yoking import load_playbacks
from rig.session.manifest import VIDEO, FileReference, Manifest
from rig.session.reader import Session, open_session
from rig.session.video import VideoWriter
from rig.session.writer import RecordingWriter, create_session
from rig.stages.deciding import DecidingStage
from rig.stages.estimation import EstimationStage
from rig.stages.showing import ShowingStage
from rig.stages.tracking import TrackingStage
from rig.virtual.tank import VirtualTank
from stimulus.fields import Field
from stimulus.painter import Painter
from stimulus.screen import grey_pixels
from tracker import WEIGHTS
from tracker.sources import Frame

M = TypeVar("M", bound=Message)
JITTER_PX = 0.3  # of positions, when there are no pixels to track
PX_PER_CM = 22.5


def simulate(experiment: Experiment, folder: Path, pixels: bool = False) -> Session:
    """Run a trial on the virtual tank and record it.

    With `pixels`, the tracker follows the fish through the virtual camera, and the video is recorded.
    Without, the tracks are the true positions plus a tracker's jitter, which is far quicker.
    """
    camera = experiment.camera
    assert isinstance(camera, VirtualCamera)
    tank = VirtualTank(experiment.fish, camera)
    eye = _Pixels(experiment, tank) if pixels else None
    manifest = Manifest(
        kind="simulation",
        fish=experiment.fish,
        fps=camera.fps,
        experiment=msgspec.to_builtins(experiment),
        calibration=tank.optics,
        weights=FileReference.of(Path(experiment.tracking.weights or WEIGHTS)) if eye else None,
        found=eye.tracking.found if eye else {},
    )
    create_session(folder, manifest)
    with ExitStack() as files:
        writer = files.enter_context(closing(RecordingWriter(folder)))
        if eye:
            video = VideoWriter(folder / VIDEO, tank.optics.camera_size, camera.fps)
            files.enter_context(closing(video))
        for message in _messages(experiment, tank, eye or _Jitter(camera.seed)):
            if eye and isinstance(message, FrameFilmed):
                video.write(eye.frame.image, eye.frame.time_s)
            writer.write(message)
    return open_session(folder)


def run_loop(experiment: Experiment) -> Iterator[Message]:
    """Every message of a trial without pixels."""
    camera = experiment.camera
    assert isinstance(camera, VirtualCamera)
    return _messages(experiment, VirtualTank(experiment.fish, camera), _Jitter(camera.seed))


def _messages(experiment: Experiment, tank: VirtualTank, eye: "_Pixels | _Jitter") -> Iterator[Message]:
    camera, protocol, numbering = experiment.camera, experiment.protocol, Numbering()
    assert isinstance(camera, VirtualCamera) and protocol
    showing = ShowingStage(experiment, tank.optics, load_playbacks(protocol, tank.optics))
    estimation = EstimationStage(experiment.fish, camera.fps, experiment.estimator, tank.optics)
    deciding = DecidingStage(experiment)

    def sent(message: M) -> M:
        numbering.stamp(message, now_ns)
        return message

    tracks = decision = None
    frames = max(round(showing.director.end_s * camera.fps), 1)
    for frame in range(frames):
        time_s, now_ns = frame / camera.fps, round(frame / camera.fps * 1e9)
        yield (stimulus := sent(showing.step(time_s, now_ns, tracks, decision)))
        yield (truth := sent(tank.swim(frame, time_s, stimulus.field)))
        yield sent(FrameArrived(frame=frame, time_s=time_s, arrival_ns=now_ns))
        yield (tracks := sent(eye.track(truth, stimulus.field, now_ns)))
        yield (network := sent(estimation.step(tracks, stimulus)))
        if decision := deciding.step(network, tracks, stimulus):
            yield sent(decision)
        if isinstance(eye, _Pixels):
            last = frame == frames - 1
            yield from map(sent, (FrameFilmed(frame=frame), *eye.tracking.encounters(last)))
            for warning in eye.tracking.warnings(last):
                yield sent(Event(time_s=time_s, stage="camera", kind="warning", text=warning))
    if deciding.first_error:
        yield sent(Event(time_s=time_s, stage="policy", kind="warning", text=deciding.first_error))
    yield sent(Event(time_s=time_s, stage="recorder", kind="closed"))


class _Jitter:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 2])

    def track(self, truth: Truth, _: Field, now_ns: int) -> Tracks:
        jitter = self._rng.normal(0, JITTER_PX, truth.positions.shape)
        return Tracks(
            frame=truth.frame,
            time_s=truth.time_s,
            arrival_ns=now_ns,
            positions_px=truth.positions_px + jitter,
            positions=truth.positions + jitter / PX_PER_CM,
            headings=truth.headings,
            confidence=np.ones(len(jitter)),
        )


class _Pixels:
    def __init__(self, experiment: Experiment, tank: VirtualTank) -> None:
        assert tank.optics.projector_size
        self._camera, self._painter = tank.camera, Painter(experiment.dots, tank.optics)
        self._surface = pygame.Surface(tank.optics.projector_size, depth=32)
        self.tracking = TrackingStage(experiment, tank.optics, [self._photograph(None)])

    def track(self, truth: Truth, field: Field, now_ns: int) -> Tracks:
        self.frame = Frame(truth.frame, truth.time_s, self._photograph(field))
        return self.tracking.step(self.frame, now_ns)

    def _photograph(self, field: Field | None) -> np.ndarray:
        self._painter.paint(self._surface, field)
        return self._camera.photograph(grey_pixels(self._surface), with_fish=True)
