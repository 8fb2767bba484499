"""The second pass over a finished session. It writes a layer beside the recording, never into it."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np
from msgspec.structs import replace

from estimator.network import NetworkSettings
from rig.bus.messages import Encounter, Network, Stimulus, Tracks
from rig.session.cursor import Cursor
from rig.session.manifest import REPAIRED
from rig.session.reader import LAYERED, Session
from rig.session.writer import RecordingWriter, create_tables
from rig.stages.estimation import EstimationStage
from tracker.repair import bridge_gaps, true_order


def repair(session: Session, settings: NetworkSettings) -> Iterator[None]:
    """Does the work, yielding after each frame. The layer gets its name only once it is whole."""
    manifest, calibration = session.manifest, session.manifest.calibration
    live, encounters = session.columns(Tracks), list(session.messages(Encounter))
    order = true_order(live["frame"], manifest.fish, [each for each in encounters if each.corrected])
    rows = np.arange(len(order))[:, None]
    positions_px = bridge_gaps(
        live["time_s"], live["positions_px"][rows, order], manifest.found["body_length_px"]
    )
    positions = calibration.camera_to_tank(positions_px)
    headings, confidence = live["headings"][rows, order], live["confidence"][rows, order]

    estimation = EstimationStage(manifest.fish, manifest.fps, settings, calibration)
    stimuli, unfinished = Cursor(session, Stimulus), session.folder / f"{REPAIRED}.part"
    create_tables(unfinished, LAYERED)
    with closing(RecordingWriter(session.folder, unfinished.name)) as writer:
        for each in encounters:
            row = min(int(np.searchsorted(live["frame"], each.frame)), len(order) - 1)
            fish, other = sorted(np.argsort(order[row])[[each.fish, each.other]].tolist())
            doubt = 1 - each.doubt if each.corrected else each.doubt
            writer.write(replace(each, fish=fish, other=other, doubt=doubt, corrected=False))
        shown = session.columns(Network, "stimulus_seq")["stimulus_seq"]
        for row, stimulus_seq in enumerate(shown):
            tracks = Tracks(
                **{name: live[name][row].item() for name in ("seq", "frame", "time_s", "arrival_ns")},
                positions_px=positions_px[row],
                positions=positions[row],
                headings=headings[row],
                confidence=confidence[row],
            )
            network = estimation.step(tracks, None if stimulus_seq is None else stimuli.seek(stimulus_seq))
            writer.write(tracks)
            writer.write(replace(network, seq=row))
            yield
    unfinished.rename(session.folder / REPAIRED)
