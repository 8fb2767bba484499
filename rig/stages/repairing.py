"""The second pass over a finished session. It writes a layer beside the recording, never into it."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from estimator.network import NetworkSettings
from rig.bus.messages import Encounter, Tracks
from rig.files import drafted
from rig.session.manifest import REPAIRED
from rig.session.reader import PER_FISH, Session
from rig.stages.layering import write_layer
from tracker.repair import bridge_gaps, true_order


def write_repaired(session: Session) -> Iterator[None]:
    """Does the work, yielding after each frame. The layer gets its name only once it is whole."""
    manifest = session.manifest
    tracks, encounters = session.columns(Tracks), list(session.messages(Encounter))
    order = true_order(tracks["frame"], manifest.fish, [each for each in encounters if each.corrected])
    tracks |= {name: tracks[name][np.arange(len(order))[:, None], order] for name in PER_FISH}
    tracks["positions_px"] = bridge_gaps(
        tracks["time_s"], tracks["positions_px"], manifest.found["body_length_px"]
    )
    tracks["positions"] = manifest.calibration.camera_to_tank(tracks["positions_px"])

    def renamed(each: Encounter) -> Encounter:
        row = min(int(np.searchsorted(tracks["frame"], each.frame)), len(order) - 1)
        fish, other = sorted(np.argsort(order[row])[[each.fish, each.other]].tolist())
        doubt = 1 - each.doubt if each.corrected else each.doubt
        return replace(each, fish=fish, other=other, doubt=doubt, corrected=False)

    settings = manifest.settings(NetworkSettings, "estimator")
    with drafted(session.folder / REPAIRED) as draft:
        yield from write_layer(session, draft, tracks, map(renamed, encounters), settings)
