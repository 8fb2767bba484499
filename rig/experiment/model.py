"""What an experiment file holds. A session stores it with every default filled in."""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from calibration import Arena
from estimator.network import NetworkSettings
from rig.limits import BODY_LENGTH_RANGE_PX, FPS_RANGE, LONGEST_SIDE_PX, MOST_FISH
from stimulus.dots import Dots
from stimulus.protocol import Protocol
from stimulus.steering import Limits

Fps = Annotated[float, Meta(ge=FPS_RANGE[0], le=FPS_RANGE[1])]
BodyLength = Annotated[float, Meta(ge=BODY_LENGTH_RANGE_PX[0], le=BODY_LENGTH_RANGE_PX[1])]
Side = Annotated[int, Meta(ge=64, le=LONGEST_SIDE_PX)]
Pixel = Annotated[float, Meta(ge=-LONGEST_SIDE_PX, le=2 * LONGEST_SIDE_PX)]
Exposure = Annotated[float, Meta(ge=0.01, le=1000)]
Count = Annotated[int, Meta(ge=0)]


class Section(msgspec.Struct, frozen=True, kw_only=True):
    pass


class VirtualCamera(Section, frozen=True, tag="virtual", tag_field="kind"):
    fps: Fps = 60.0
    exposure_ms: Exposure | None = None  # by default, one that the projector's flicker doesn't show in
    seed: Count = 0  # a run adds the number of earlier trials
    leader_pull: Annotated[float, Meta(ge=0, le=1000)] = (
        1.0  # of the school's first fish, against the others'
    )
    patch_sight_cm: Annotated[float, Meta(ge=0, le=1000)] = 0.0  # how far outside a patch fish still see it
    display_delay_ms: Annotated[float, Meta(ge=0, le=250)] = 0.0


class OpenCVCamera(Section, frozen=True, tag="opencv", tag_field="kind"):
    device: Count = 0
    fps: Fps = 60.0
    size_px: tuple[Side, Side] | None = None
    exposure_ms: Exposure | None = None
    format: Annotated[str, Meta(pattern="^[ -~]{4}$")] = "MJPG"  # most USB cameras need this for 60 fps


class BaslerCamera(Section, frozen=True, tag="basler", tag_field="kind"):
    serial: str | None = None  # needed only if several are attached
    transport: Literal["usb", "gige", "emulator"] = "usb"
    fps: Fps = 60.0
    size_px: tuple[Side, Side] | None = None
    exposure_ms: Exposure | None = None
    format: str = "Mono8"
    features: dict[str, bool | int | float | str] = {}  # any others, by their pylon names, set in this order


class FileCamera(Section, frozen=True, tag="file", tag_field="kind"):
    path: str  # a video, or a folder of numbered pictures
    fps: Fps | None = None  # overrides the file's timestamps
    realtime: bool = False  # a trial always is


class ImportedTracks(Section, frozen=True, tag="import", tag_field="kind"):
    """In place of a camera, in a session made from another tracker's files."""

    fps: Fps


class Projector(Section, frozen=True):
    display: Count | None = None  # without one, the picture goes to a window
    photodiode_px: Annotated[int, Meta(ge=0, le=500)] = 0


class Tank(Section, frozen=True):
    """What `shoalrig calibrate` must be told."""

    shape: Literal["rectangle", "square", "round"] = "square"
    # The floor's side or diameter, or its width and height. msgspec 0.23 crashes on a range in this union.
    size_cm: float | tuple[float, float] = 40.0
    outline_px: tuple[tuple[Pixel, Pixel], ...] = ()
    chessboard: str | None = None  # a folder of photos
    chessboard_corners: tuple[Annotated[int, Meta(ge=3, le=50)], Annotated[int, Meta(ge=3, le=50)]] = (9, 6)

    def __post_init__(self) -> None:
        if isinstance(self.size_cm, tuple) != (self.shape == "rectangle"):
            raise ValueError('size_cm is [width, height] for shape = "rectangle", and one number otherwise')
        if not all(1 <= side <= 1000 for side in np.atleast_1d(self.size_cm)):
            raise ValueError("size_cm must be from 1 to 1000")

    def arena(self) -> Arena:
        width, height = self.size_cm if isinstance(self.size_cm, tuple) else (self.size_cm, self.size_cm)
        return Arena(0, 0, width, height, "round" if self.shape == "round" else "rectangle")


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
    fish: Annotated[int, Meta(ge=1, le=MOST_FISH)]
    subjects: Subjects = Subjects()
    camera: VirtualCamera | OpenCVCamera | BaslerCamera | FileCamera | ImportedTracks = VirtualCamera()
    projector: Projector = Projector()
    tank: Tank = Tank()
    tracking: Tracking = Tracking()
    estimator: NetworkSettings = NetworkSettings()
    dots: Dots = Dots()
    limits: Limits = Limits()
    protocol: Protocol | None = None  # replays and imports have none

    def __post_init__(self) -> None:
        arena = self.tank.arena()
        for condition in self.protocol.conditions if self.protocol else ():
            goal = condition.goal_cm or arena.centre
            for wrong, complaint in (
                ((condition.fish or 0) > self.fish, f"there is no fish {condition.fish} among {self.fish}"),
                (condition.policy in ("leader", "random") and self.fish < 3, "a leader needs 3 or more fish"),
                (
                    not arena.contains(np.array(goal)),
                    "goal_cm lies outside the tank; 0, 0 is its top-left corner",
                ),
            ):
                if wrong:
                    raise ValueError(f"condition {condition.label!r}: {complaint}")

    @property
    def hardware(self) -> bool:
        return isinstance(self.camera, OpenCVCamera | BaslerCamera)
