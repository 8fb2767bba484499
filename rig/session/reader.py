"""The one reader of sessions, whole or cut off. It never changes what was recorded."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import msgspec
import numpy as np

from rig.bus.messages import Encounter, Event, FrameArrived, Message, Network, Stimulus, Tracks
from rig.corrections.log import Log, read_log
from rig.errors import UserError
from rig.session.database import Database
from rig.session.manifest import FORMAT, MANIFEST, RECORDING, REPAIRED, Manifest
from rig.session.tables import columns_of

M = TypeVar("M", bound=Message)
Columns = dict[str, np.ndarray]
Layer = Literal["live", "repaired", "corrected"]
PER_FISH = ("positions_px", "positions", "headings", "confidence")  # the arrays of `Tracks`
LAYERED = (Tracks, Encounter, Network)
PICTURE_S = 0.25  # for how long a projected picture can be taken to move on
MOST_LOST = 10_000_000  # frames that a source may skip; a larger number is damage
BATCH_VALUES = 2_000_000  # bounds the memory of a batch of the largest messages, the networks


class Trajectories(NamedTuple):
    """One row for each source frame, with NaN where a fish was not seen or the frame was dropped."""

    times: np.ndarray  # (frames,)
    positions_px: np.ndarray  # (frames, fish, 2)
    positions: np.ndarray  # in the tank
    headings: np.ndarray  # (frames, fish)
    confidence: np.ndarray


class Span(NamedTuple):
    """The time for which one step of the protocol was on show."""

    step: int
    condition: str
    start_s: float
    end_s: float


class Session:
    """One that is still being written stays as it was when first read. Open it again to see more."""

    def __init__(
        self, recording: Database, manifest: Manifest, layer: Layer = "live", log: Log | None = None
    ) -> None:
        self._recording, self.folder = recording, recording.file.parent
        self.manifest, self.layer, self.log = manifest, layer, log or Log()

    def best(self) -> "Session":
        """This session with its best tracks, and the networks and encounters that go with them.

        Those are the corrected ones, by the log as it is now; else the repaired ones; else the live ones.
        """
        if (log := read_log(self.folder, self.manifest.fish)).corrections:
            return Session(self._recording, self.manifest, "corrected", log)
        live = Session(self._recording, self.manifest)
        repaired = Session(self._recording, self.manifest, "repaired")
        # A recording that was read while it grew has fewer tracks than the layer that was made at its end.
        fits = (self.folder / REPAIRED).exists() and repaired.count(Tracks) == live.count(Tracks)
        return repaired if fits else live

    def uncorrected(self) -> "Session":
        """The layer that this one's corrections were made to."""
        return Session(self._recording, self.manifest, self.log.tracks) if self.layer == "corrected" else self

    def batches(self, kind: type[Message], *fields: str) -> Iterator[Columns]:
        """A topic's fields (all by default) as arrays with a row for each message. At least one batch."""
        columns = [columns_of(kind)[name] for name in fields or kind.__struct_fields__]
        fish = self.manifest.fish
        size = max(BATCH_VALUES // (fish**2 + 50), 1)
        database = self._holding(kind)
        for rows in database.select(
            ", ".join(column.name for column in columns), kind.topic, "ORDER BY rowid", size
        ):
            values = zip(*rows, strict=True) if rows else [()] * len(columns)
            try:
                batch = {column.name: column.load(v, fish) for column, v in zip(columns, values, strict=True)}
            except (TypeError, ValueError, OverflowError, msgspec.DecodeError):
                raise database.damaged(kind.topic) from None
            yield batch

    def columns(self, kind: type[Message], *fields: str) -> Columns:
        batches = list(self.batches(kind, *fields))
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    def messages(self, kind: type[M]) -> Iterator[M]:
        """A topic's messages as they were on the bus."""
        for batch in self.batches(kind):
            fields = (values.tolist() if values.ndim == 1 else values for values in batch.values())
            for row in zip(*fields, strict=True):
                yield kind(**dict(zip(batch, row, strict=True)))

    def count(self, kind: type[Message]) -> int:
        return self._holding(kind).count(kind.topic)

    @cached_property
    def times(self) -> np.ndarray:
        """The time of every source frame. One that the source lost is put evenly between its neighbours."""
        arrived = self.columns(FrameArrived, "frame", "time_s")
        if not len(arrived["frame"]):
            return np.empty(0)
        frames, times = arrived["frame"], arrived["time_s"]
        if not (_ascending(frames, MOST_LOST + 100 * len(frames)) and np.isfinite(times).all()):
            raise self._recording.damaged(FrameArrived.topic)
        before_first = times[0] - frames[0] / self.manifest.fps
        return np.interp(np.arange(frames[-1] + 1), np.r_[0, frames], np.r_[before_first, times])

    def trajectories(self) -> Trajectories:
        tracks = self.columns(Tracks, "frame", *PER_FISH)
        if not _ascending(tracks["frame"], len(self.times)):
            raise self._holding(Tracks).damaged(Tracks.topic)
        filled = []
        for name in PER_FISH:
            filled.append(np.full((len(self.times), *tracks[name].shape[1:]), np.nan))
            filled[-1][tracks["frame"]] = tracks[name]
        return Trajectories(self.times, *filled)

    def spans(self) -> list[Span]:
        """The steps of the protocol, as they really ran."""
        batches = self._recording.select(
            "step, condition, min(time_s), max(time_s)", Stimulus.topic, "GROUP BY step ORDER BY step", 1000
        )
        steps = [row for rows in batches for row in rows]
        if any(tuple(map(type, step)) != (int, str, float, float) for step in steps):
            raise self._recording.damaged(Stimulus.topic)
        end_s = self.duration_s
        if steps and self.manifest.kind == "live":  # the camera may have outlasted the projector
            end_s = min(end_s, steps[-1][3] + PICTURE_S)
        ends = [start for _, _, start, _ in steps[1:]] + [end_s]
        return [
            Span(k, label, start, max(end, start))
            for (k, label, start, _), end in zip(steps, ends, strict=False)
        ]

    @property
    def duration_s(self) -> float:
        return float(self.times[-1] + 1 / self.manifest.fps) if len(self.times) else 0.0

    def why_incomplete(self) -> str | None:
        events = list(self.messages(Event))
        for event in events:
            if event.kind in ("stopped", "failed"):
                return event.text
        if not any(event.kind == "closed" for event in events):
            return (
                f"The recording is cut off at {self.duration_s:.1f} s: the computer or all of the rig's "
                "processes stopped at once, or it is still being written."
            )
        return None

    @cached_property
    def _layer(self) -> Database:
        if self.layer == "corrected":
            from rig.corrections.layer import corrected_layer

            return Database(corrected_layer(self))
        return Database(self.folder / REPAIRED) if self.layer == "repaired" else self._recording

    def _holding(self, kind: type[Message]) -> Database:
        return self._layer if kind in LAYERED else self._recording


def _ascending(frames: np.ndarray, end: int) -> bool:
    return bool((np.diff(frames, prepend=-1, append=end) > 0).all())


class _Version(msgspec.Struct):
    format: int


def open_session(folder: Path | str) -> Session:
    folder = Path(folder)
    file = folder / MANIFEST
    if not file.is_file():
        raise UserError(
            f"{folder} {f'is no session: it has no {MANIFEST}' if folder.exists() else 'does not exist'}."
        )
    try:
        content = file.read_bytes()
        version = msgspec.json.decode(content, type=_Version).format
        if version > FORMAT:
            raise UserError(
                f"{folder} has format {version}, and this shoalrig reads up to {FORMAT}. Upgrade it."
            )
        return Session(Database(folder / RECORDING), msgspec.json.decode(content, type=Manifest))
    except (OSError, UnicodeError, RecursionError, msgspec.DecodeError) as error:
        raise UserError(f"{file} can't be read: {error}.") from None
