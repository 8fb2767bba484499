"""The corrected layer. It is only a cache, named after all that it was made from, so it is never stale."""

import hashlib
import sqlite3
import tempfile
from collections import deque
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import msgspec

from rig.bus.messages import Encounter, Network, Tracks
from rig.corrections.effects import correct_encounters, correct_tracks
from rig.files import scratch_folder
from rig.session.reader import PER_FISH, Session

PREFIX = "corrected-"


def corrected_layer(session: Session) -> Path:
    """The layer's file, made now if need be: in the session, or for this run alone if that takes none."""
    base = session.uncorrected()
    inputs = session.log, session.manifest, base.count(Network), metadata.version("shoalrig")
    name = f"{PREFIX}{hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()[:16]}.sqlite"
    with suppress(OSError, sqlite3.OperationalError):
        return _layer_in(session.folder, name, session)
    return _layer_in(_scratch(name), name, session)


def _layer_in(folder: Path, name: str, session: Session) -> Path:
    file = folder / name
    if not file.exists():
        with tempfile.TemporaryDirectory(prefix=".shoalrig-", dir=folder) as drafts:
            _write(session, Path(drafts, name))
            Path(drafts, name).replace(file)
        for outdated in set(folder.glob(f"{PREFIX}{'[0-9a-f]' * 16}.sqlite")) - {file}:
            with suppress(OSError):
                outdated.unlink()
    return file


def _write(session: Session, file: Path) -> None:
    from estimator.network import NetworkSettings
    from rig.stages.layering import write_layer

    base, manifest, corrections = session.uncorrected(), session.manifest, session.log.corrections
    tracks = base.columns(Tracks)
    correct_tracks(tracks["frame"], {n: tracks[n] for n in PER_FISH}, corrections, manifest.calibration)
    encounters = correct_encounters(base.messages(Encounter), corrections)
    settings = manifest.settings(NetworkSettings, "estimator")
    deque(write_layer(base, file, tracks, encounters, settings), maxlen=0)


@cache
def _scratch(_: str) -> Path:
    return scratch_folder()
