"""`session.json`: what a session is and what made it. It is written once, before the first frame."""

import hashlib
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from calibration import Calibration
from rig.errors import UserError
from rig.limits import MOST_FISH

T = TypeVar("T")
FORMAT = 1
MANIFEST = "session.json"
RECORDING = "recording.sqlite"
REPAIRED = "repaired.sqlite"  # a layer over the recording, with tables of the same form
VIDEO = "video.mkv"


def policy_copy(condition: int) -> str:
    """The session's copy of the user's policy for the condition at this place in the experiment's list."""
    return f"policy-{condition + 1}.py"


class FileReference(msgspec.Struct, frozen=True):
    path: str
    sha256: str

    @classmethod
    def of(cls, path: Path, files: Iterable[Path] = ()) -> "FileReference":
        """A file, or a folder whose content is `files` in that order."""
        digest = hashlib.sha256()
        for file in files or [path]:
            with file.open("rb") as content:
                hashlib.file_digest(content, lambda: digest)
        return cls(str(path.resolve()), digest.hexdigest())


def installed_versions() -> dict[str, str]:
    """The versions of shoalrig, of what it depends on, and of what it runs on."""
    required = [
        re.split(r"[^\w-]", line)[0] for line in metadata.requires("shoalrig") or [] if ";" not in line
    ]
    versions = {}
    for name in ("shoalrig", *required, "onnxruntime-gpu", "onnxruntime-directml", "pypylon"):
        with suppress(metadata.PackageNotFoundError):  # a GPU build takes the place of onnxruntime
            versions[name] = metadata.version(name)
    return versions | {"python": platform.python_version(), "platform": platform.platform()}


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    kind: Literal["live", "replay", "simulation", "import"]
    created: datetime = msgspec.field(default_factory=lambda: datetime.now().astimezone())
    fish: Annotated[int, msgspec.Meta(ge=1, le=MOST_FISH)]
    fps: Annotated[float, msgspec.Meta(gt=0)]  # nominal; true times are in the recording
    paced: bool = False  # frames came in real time, so latencies mean something
    experiment: dict[str, Any]  # plain data, so that reading a session doesn't load the estimator
    calibration: Calibration
    sources: tuple[FileReference, ...] = ()  # the footage that was replayed, or the files imported
    weights: FileReference | None = None
    found: dict[str, Any] = {}  # what the stages measured as they started, such as the body length
    versions: dict[str, str] = msgspec.field(default_factory=installed_versions)

    def settings(self, kind: type[T], section: str | None = None) -> T:
        """The experiment, or one section of it, as `kind`."""
        try:
            return msgspec.convert(self.experiment.get(section, {}) if section else self.experiment, kind)
        except msgspec.ValidationError as error:
            raise UserError(f"The experiment in the session's {MANIFEST} is damaged: {error}.") from None
