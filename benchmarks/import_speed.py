"""The time that `import` takes, and the search for dots in a replay: `python -m benchmarks.import_speed`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.report import DATA, show
from benchmarks.running import measure, timed
from calibration import Calibration
from rig.conditions.footage import shows_dots
from rig.importing.formats import read_tracks
from tracker.sources.footage import open_footage


def rows(folder: Path) -> Iterator[tuple[str, str, str]]:
    trials = [DATA / f"zebrafish-ring/trial{number}.txt" for number in (1, 2, 3)]
    cost = measure("import", *trials, "--fps", 15, "--px-per-cm", 9.2, "--out", folder / "ring")
    yield "import of the three zebrafish-ring trials (84,000 frames)", str(cost), "60 s with the report"

    index, (x, y) = np.arange(1_000_000), np.random.default_rng(0).uniform(0, 2000, (2, 1_000_000)).round(3)
    pl.DataFrame({"frame": index // 20, "fish": index % 20, "x": x, "y": y}).write_csv(folder / "long.csv")
    _, seconds = timed(read_tracks, folder / "long.csv", {})
    yield "reading a long table of a million rows", f"{seconds:.2f} s", ""

    for video in ("zebrafish-8/test_B.avi", "school-100/school.mp4"):
        footage = open_footage(DATA / video)
        calibration = Calibration.overhead(next(footage.frames()).image.shape[::-1])
        _, seconds = timed(shows_dots, footage, calibration)
        yield f"ruling out dots in {video}", f"{seconds:.2f} s", ""


def main() -> None:
    with TemporaryDirectory() as folder:
        show("Import, and the search for dots", rows(Path(folder)))


if __name__ == "__main__":
    main()
