"""Which sessions a study holds, who was tested in each, and which may be pooled."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from rig.errors import UserError
from rig.experiment.model import Subjects
from rig.importing.trials import Roster, Trial
from rig.session.manifest import MANIFEST, RECORDING, Manifest
from rig.session.reader import open_session


class Kind(NamedTuple):
    """Only sessions of one kind are pooled: weights depend on the unit and on the number of fish."""

    fish: int
    unit: str
    origin: Literal["real", "virtual", "rehearsed"]

    @classmethod
    def of(cls, manifest: Manifest) -> "Kind":
        camera, kind = (
            manifest.experiment.get("camera", {}),
            cls(manifest.fish, manifest.calibration.unit, "real"),
        )
        if camera.get("kind") == "virtual":
            return kind._replace(origin="virtual")
        played = camera.get("kind") == "file" or camera.get("transport") == "emulator"
        return kind._replace(origin="rehearsed") if played and manifest.kind == "live" else kind

    @property
    def name(self) -> str:
        return f"{self.fish} {self.origin} fish in {self.unit}".replace(" real", "")


class Entry(NamedTuple):
    name: str  # unlike any other's
    folder: Path
    subjects: Subjects
    manifest: Manifest

    @property
    def group(self) -> str:
        """A session whose group has no name is taken to have fish of its own."""
        return self.subjects.group or f"({self.name})"


def list_sessions(paths: Iterable[Path], subjects: Path | None) -> tuple[list[Entry], dict[str, str]]:
    """The sessions at or under these paths, and by name why each of the others is left out."""
    folders = list(dict.fromkeys(folder.resolve() for path in paths for folder in _folders(path)))
    roster = Roster(subjects) if subjects else None
    entries: dict[bytes, Entry] = {}
    left_out = {}
    for name, folder in zip(_names(folders), folders, strict=True):
        try:
            manifest = open_session(folder).manifest
            recorded = manifest.settings(Subjects, "subjects")
        except UserError as error:
            left_out[name] = str(error)
            continue
        if roster:
            listed = msgspec.structs.asdict(roster.details(Trial(name, [folder])).subjects)
            recorded = msgspec.structs.replace(recorded, **{key: v for key, v in listed.items() if v})
        first = entries.setdefault(msgspec.json.encode(manifest), Entry(name, folder, recorded, manifest))
        if first.name != name:
            left_out[name] = f"It is a copy of {first.name}, and a trial counts once."
    return list(entries.values()), left_out


def natural_order(text: str) -> list[str | int]:
    """A key under which trial2 comes before trial10."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", text.casefold()))]


def _folders(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_file():
        raise UserError(
            f"{path} is a file, and a session is a folder. `shoalrig import` makes one from tracks, and "
            "`shoalrig replay` from a video."
        )
    return list(_search(path, set())) or [path]


def _search(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """A session that has lost a file is found too, so that it is reported."""
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        children = sorted(folder.iterdir(), key=lambda child: natural_order(child.name))
    except OSError:
        yield folder
        return
    if {MANIFEST, RECORDING} & {child.name for child in children}:
        yield folder
        return
    for child in children:
        if child.is_dir() and not child.name.startswith("."):
            yield from _search(child, visited)


def _names(folders: list[Path]) -> list[str]:
    """Their own names, with as much of the path as tells apart those that share one."""
    counts = Counter(folder.name for folder in folders)
    alike = [folder.parts for folder in folders if counts[folder.name] > 1]
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*alike, strict=False))))
    return [Path(*folder.parts[shared if counts[folder.name] > 1 else -1 :]).as_posix() for folder in folders]
