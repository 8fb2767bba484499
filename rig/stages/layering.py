"""Writes a layer: other tracks for a session's frames, with the networks that follow from them."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from estimator.network import NetworkSettings
from rig.bus.messages import Encounter, Network, Stimulus, Tracks
from rig.session.cursor import Cursor
from rig.session.reader import LAYERED, PER_FISH, Columns, Session
from rig.session.writer import RecordingWriter, create_tables
from rig.stages.estimation import EstimationStage


def write_layer(
    session: Session, file: Path, tracks: Columns, encounters: Iterable[Encounter], settings: NetworkSettings
) -> Iterator[None]:
    """Does the work, yielding after each frame. Each network uses the stimulus that the session's did."""
    manifest, stimuli = session.manifest, Cursor(session, Stimulus)
    estimation = EstimationStage(manifest.fish, manifest.fps, settings, manifest.calibration)
    shown = session.columns(Network, "stimulus_seq")["stimulus_seq"]
    create_tables(file, LAYERED)
    with closing(RecordingWriter(file.parent, file.name)) as writer:
        for encounter in encounters:
            writer.write(encounter)
        for row in range(len(tracks["frame"])):
            message = Tracks(
                **{name: tracks[name][row].item() for name in ("seq", "frame", "time_s", "arrival_ns")},
                **{name: tracks[name][row] for name in PER_FISH},
            )
            writer.write(message)
            if row < len(shown):  # a session that was cut off may lack its last networks
                network = estimation.step(message, None if shown[row] is None else stimuli.seek(shown[row]))
                writer.write(replace(network, seq=row))
            yield
