"""Tracks in DeepLabCut's CSV layout, which `movement` loads."""

from pathlib import Path

import numpy as np
import polars as pl

from rig.files import drafted
from rig.importing.poses import COORDS, OUR_SCORER
from rig.session.reader import Session


def write_movement(session: Session, file: Path) -> None:
    """In pixels. `movement` takes time from the row number, so every lost frame keeps its row."""
    paths, fish = session.trajectories(), session.manifest.fish
    seen = ~np.isnan(paths.positions_px[..., 0])
    values = np.dstack([paths.positions_px, np.where(seen, paths.confidence, np.nan)]).reshape(-1, 3 * fish)
    header = {
        "scorer": [OUR_SCORER] * 3 * fish,
        "individuals": [f"fish_{number + 1}" for number in range(fish) for _ in COORDS],
        "bodyparts": ["centre"] * 3 * fish,
        "coords": [*COORDS] * fish,
    }
    with drafted(file) as draft, draft.open("xb") as output:
        output.write("".join(",".join([level, *names]) + "\n" for level, names in header.items()).encode())
        # Spelled out, as pandas takes a first row of empty cells for more of the header.
        pl.DataFrame(values.round(4), orient="row").with_row_index().write_csv(output, include_header=False)
