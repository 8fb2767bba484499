"""From one trial's files to an ordinary session."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from rig.bus.messages import Event, FrameArrived, Message, Numbering, Tracks
from rig.conditions.file import CONDITIONS, conditions_text, read_conditions, require_overlap, schedule_of
from rig.conditions.playback import stimulus_at
from rig.errors import UserError
from rig.experiment.model import Experiment, ImportedTracks, Subjects
from rig.files import drafted, make_folder, require_new
from rig.importing.clock import Clock, find_clock
from rig.importing.columns import Columns
from rig.importing.formats import read_tracks
from rig.importing.gaps import open_gaps
from rig.importing.geometry import place
from rig.importing.tracked import side_by_side, spread
from rig.planning.feasibility import require_feasible
from rig.session.manifest import FileReference, Manifest
from rig.session.reader import Session, Trajectories, open_session
from rig.session.totals import keep_totals
from rig.session.writer import RecordingWriter, create_session
from rig.stages.estimation import EstimationStage
from stimulus.schedule import Schedule


class Reading(NamedTuple):
    """What the user says about the files."""

    fps: float | None = None
    px_per_cm: float | None = None
    columns: Columns | None = None
    keep_estimated: bool = False


def import_trial(
    files: Sequence[Path],
    folder: Path,
    reading: Reading = Reading(),  # noqa: B008 (it is immutable)
    subjects: Subjects = Subjects(),  # noqa: B008
    conditions: Path | None = None,
) -> Session:
    """Make the session `folder` from one file, or from a file for each fish. It appears only whole."""
    require_new(folder)
    tracked = side_by_side(files, [read_tracks(file, reading.columns or {}) for file in files])
    if not np.isfinite(tracked.positions).all(axis=2).any():
        raise UserError(f"{files[0]} holds no position that has both an x and a y.")
    clock = find_clock(files[0], tracked, reading.fps)
    open_gaps(tracked, reading.keep_estimated)
    calibration, positions_px, positions = place(files[0], tracked, reading.px_per_cm)
    steps = read_conditions(conditions, calibration) if conditions else []
    if conditions:
        origin_s = clock.origin_s
        require_overlap(steps, conditions, origin_s, origin_s + clock.times[-1] + 1 / clock.fps)
        steps = [
            step._replace(start_s=step.start_s - origin_s, end_s=step.end_s - origin_s) for step in steps
        ]

    fish = len(tracked.names)
    unknown = np.full(positions.shape[:2], np.nan)
    rows = (
        positions_px,
        positions,
        *(unknown if a is None else a for a in (tracked.headings, tracked.confidence)),
    )
    paths = Trajectories(
        clock.times, *(spread(a, clock.frames, (len(clock.times), *a.shape[1:])) for a in rows)
    )
    paths.confidence[np.isnan(paths.positions[..., 0])] = 0
    experiment = Experiment(fish=fish, subjects=subjects, camera=ImportedTracks(fps=clock.fps))
    manifest = Manifest(
        kind="import",
        fish=fish,
        fps=clock.fps,
        experiment=msgspec.to_builtins(experiment),
        calibration=calibration,
        sources=tuple(map(FileReference.of, files)),
        found={"format": tracked.format, "fish_names": tracked.names, "origin_s": clock.origin_s},
    )
    require_feasible(experiment, str(files[0]), clock.fps, len(clock.times))
    estimation = EstimationStage(fish, clock.fps, experiment.estimator, calibration)

    make_folder(folder.parent)
    with drafted(folder) as draft:
        create_session(draft, manifest, {CONDITIONS: conditions_text(steps, calibration)} if steps else {})
        writer, numbering = RecordingWriter(draft), Numbering()
        try:
            for message in _messages(
                paths, schedule_of(steps), estimation, _remarks(tracked.notes, tracked.warnings, clock)
            ):
                numbering.stamp(message, 0)
                writer.write(message)
        finally:
            writer.close()
        keep_totals(open_session(draft))
    return open_session(folder)


def _remarks(notes: list[str], warnings: list[str], clock: Clock) -> list[Event]:
    return [
        *(Event(time_s=0, stage="import", kind="note", text=text) for text in clock.notes + notes),
        *(Event(time_s=0, stage="import", kind="warning", text=text) for text in warnings),
    ]


def _messages(
    paths: Trajectories, schedule: Schedule | None, estimation: EstimationStage, remarks: list[Event]
) -> Iterator[Message]:
    """What a replay would have recorded. Each message must be numbered before the next is asked for."""
    yield from remarks
    stimulus = None
    for frame, time_s in enumerate(paths.times.tolist()):
        if schedule:
            yield (stimulus := stimulus_at(schedule, time_s))
        yield FrameArrived(frame=frame, time_s=time_s, arrival_ns=0)
        yield (
            tracks := Tracks(
                frame=frame,
                time_s=time_s,
                arrival_ns=0,
                positions_px=paths.positions_px[frame],
                positions=paths.positions[frame],
                headings=paths.headings[frame],
                confidence=paths.confidence[frame],
            )
        )
        yield estimation.step(tracks, stimulus)
    yield Event(time_s=float(paths.times[-1]), stage="recorder", kind="closed")
