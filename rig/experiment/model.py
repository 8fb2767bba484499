"""What an experiment file holds. A session stores it with every default filled in."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from estimator.network import NetworkSettings
from rig import limits
from stimulus.dots import Dots
from stimulus.protocol import Protocol

Fps = Annotated[float, Meta(ge=limits.FPS_RANGE[0], le=limits.FPS_RANGE[1])]
BodyLength = Annotated[float, Meta(ge=limits.BODY_LENGTH_RANGE_PX[0], le=limits.BODY_LENGTH_RANGE_PX[1])]


class Section(msgspec.Struct, frozen=True, kw_only=True):
    pass


class VirtualCamera(Section, frozen=True, tag="virtual", tag_field="kind"):
    fps: Fps = 60.0
    seed: Annotated[int, Meta(ge=0)] = 0


class FileCamera(Section, frozen=True, tag="file", tag_field="kind"):
    path: str  # a video, or a folder of numbered pictures
    fps: Fps | None = None  # overrides the file's timestamps
    realtime: bool = False


class ImportedTracks(Section, frozen=True, tag="import", tag_field="kind"):
    """In place of a camera, in a session made from another tracker's files."""

    fps: Fps


class Tracking(Section, frozen=True):
    body_length_px: BodyLength | None = None  # measured from the picture if not given
    weights: str | None = None  # the shipped detector if not given


class Subjects(Section, frozen=True):
    """Who was tested. Statistics take the group of fish as their unit."""

    group: str | None = None
    day: str | None = None
    trial: str | None = None
    notes: str = ""


class Experiment(Section, frozen=True, kw_only=True):
    format: Literal[1] = 1
    fish: Annotated[int, Meta(ge=1, le=limits.MOST_FISH)]
    subjects: Subjects = Subjects()
    camera: VirtualCamera | FileCamera | ImportedTracks = VirtualCamera()
    tracking: Tracking = Tracking()
    estimator: NetworkSettings = NetworkSettings()
    dots: Dots = Dots()
    protocol: Protocol | None = None  # without one there is no projector
