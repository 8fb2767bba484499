"""TRex's export: a file for each fish, in centimetres by TRex's own scale."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from rig.errors import UserError
from rig.importing.table import Table
from rig.importing.tracked import Tracked, positive
from rig.importing.unpacking import check_npz
from rig.limits import require_room

POINTS = ("#wcentroid", "#centroid", "#pcentroid", "")  # the last is the head

Lookup = Callable[[str], np.ndarray | None]


def is_trex(table: Table) -> bool:
    return any(name.lower().startswith(f"x{point}") for name in table.names for point in POINTS[:-1])


def read_csv(table: Table) -> Tracked:
    def lookup(name: str) -> np.ndarray | None:
        column = table.find(name, f"{name} (cm)", f"{name} (s)")
        return None if column is None else table.numbers(column, required=name == "frame")

    return _tracked(table.file, lookup)


def read_npz(file: Path) -> Tracked:
    check_npz(file)
    with np.load(file) as arrays:
        return _tracked(file, lambda name: arrays[name].astype(float) if name in arrays else None)


def _tracked(file: Path, lookup: Lookup) -> Tracked:
    frames = lookup("frame")
    pairs = ((point, lookup(f"X{point}"), lookup(f"Y{point}")) for point in POINTS)
    point, x, y = next(((p, x, y) for p, x, y in pairs if x is not None and y is not None), ("", None, None))
    if frames is None or x is None or y is None or not len(frames):
        raise UserError(f"{file} needs TRex's fields frame, X#wcentroid and Y#wcentroid.")
    require_room(file, len(frames), 1)
    missing, angles, times = map(lookup, ("missing", "ANGLE", "time"))
    if any(
        field is not None and field.shape != (len(frames),)
        for field in (frames, x, y, missing, angles, times)
    ):
        raise UserError(f"{file} doesn't have one value of each field for each frame, as TRex's files do.")
    cm = np.column_stack([x, y])[:, None]
    if missing is not None:
        cm[missing > 0] = np.nan
    cm_per_px = positive(lookup("cm_per_pixel"))
    tracked = Tracked(
        format="TRex",
        names=[file.stem],
        px=cm / cm_per_px if cm_per_px else None,
        cm=None if cm_per_px == 1 else cm,  # TRex's value for a scale that nobody set
        headings=None if angles is None else angles[:, None],
        frames=frames,
        times=times,
        fps=positive(lookup("frame_rate")),
        notes=[f"Positions are TRex's X{point} and Y{point}."],
    )
    if tracked.cm is not None:
        tracked.warnings.append(
            "TRex's centimetres are true only if its cm_per_pixel was set for this video."
        )
    return tracked
