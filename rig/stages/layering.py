"""Writes a layer: other tracks for a session's frames, with the networks that follow from them."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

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
    shown = stimuli_shown(session, tracks)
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
            writer.write(estimation.step(message, None if shown[row] < 0 else stimuli.seek(shown[row])))
            yield


def stimuli_shown(session: Session, tracks: Columns) -> list[int]:
    """The `seq` of the stimulus for each row of tracks, or -1 for none.

    Where the estimator was down, or had only just started, no network names one. There it is the last that
    was sent before the tracks.
    """
    networks, sent = (
        session.columns(Network, "tracks_seq", "stimulus_seq"),
        session.columns(Stimulus, "seq", "sent_ns"),
    )
    shown = np.r_[-1, sent["seq"]][np.searchsorted(sent["sent_ns"], tracks["sent_ns"])]
    informed = np.not_equal(networks["stimulus_seq"], np.array(None))
    _, rows, named = np.intersect1d(tracks["seq"], networks["tracks_seq"][informed], return_indices=True)
    shown[rows] = networks["stimulus_seq"][informed][named]
    return np.minimum.accumulate(shown[::-1])[::-1].tolist()  # never one newer than a later network names
