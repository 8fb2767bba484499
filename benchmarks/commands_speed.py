"""Every command and public function, cold and warm, on a small input and a large one.

    python -m benchmarks.commands_speed [LARGE_SESSION] [--without NAME...]

Each runs in a new process, so its time includes starting Python. Cold is with an empty numba cache of its
own, which the other two runs then use. Compiling doesn't depend on the input, so only the small one is run
cold. By default, the large session is the paper's trial repeated for an hour. `train` is not timed here.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.console_hour import repeat_for_an_hour
from benchmarks.hmm_simulation import draw_rows
from benchmarks.report import DATA, show
from benchmarks.running import measure, measure_program, reading_commands
from rig.experiment.model import Experiment
from rig.session.reader import Session, open_session
from rig.virtual.simulation import simulate
from stimulus.protocol import Protocol, paper_conditions

Job = tuple[object, ...] | str  # a command's arguments, or a line of Python
SMALL_CONDITION_S = 12  # long enough for chance levels and the speed models
TARGETS = {"--help": "0.5 s", "info": "0.5 s"}
# For `rig.analyze`. The command does the same work, and is timed with all of the surrogates.
FEW_SURROGATES = {"surrogates": 0, "speeds.surrogates": 19, "speeds.robustness_refits": 0}
PREAMBLE = "import os, pickle, sys, estimator, numpy, rig; session = sys.argv[1]; os.chdir(sys.argv[2]); "
# Jobs that get another's cache: two need its result, and the movie has no cold run of its own.
AFTER = {"rig.plot": "rig.analyze", "rig.write_report": "rig.analyze", "export 2 s as MP4": "review"}
STUDY = "pickle.load(open('study', 'rb'))"


class Run(NamedTuple):
    title: str
    session: Session
    speeds: int  # rows for the speed models
    folder: Path  # for whatever is written


def jobs_on(run: Run) -> dict[str, Job]:
    """What reads a session or its arrays."""
    truth = json.loads((DATA / "speed-hmm/generating_parameters.json").read_text())["guppy"]
    np.save(run.folder / "speeds.npy", draw_rows(truth, run.speeds, np.random.default_rng(0))[:3])
    np.save(run.folder / "positions.npy", run.session.trajectories().positions)
    return dict[str, Job](reading_commands(run.session.folder, run.folder)) | {
        "rig.open_session": "rig.open_session(session)",
        "rig.table": "rig.table(session)",
        "rig.fit": "rig.fit(session, place=1)",
        "rig.analyze": f"pickle.dump(rig.analyze(session, {FEW_SURROGATES}), open('study', 'wb'))",
        "rig.plot": f"rig.plot({STUDY}, 'shares').svg()",
        "rig.write_report": f"rig.write_report({STUDY}, 'report')",
        "estimator.fit_network": "estimator.fit_network(numpy.load('positions.npy'), 60).indices",
        "estimator.fit_speed_hmm": "estimator.fit_speed_hmm(*numpy.load('speeds.npy')).states",
    }


def small_jobs(run: Run) -> dict[str, Job]:
    folder, file = run.folder, run.folder / "experiment.toml"
    return {
        "--help": ("--help",),
        "init": ("init", folder),
        "devices": ("devices",),
        "calibrate": ("calibrate", file),
        "check": ("check", file),
        "demo of 2 s": ("demo", "--headless", "--seconds", 2, "--out", folder / "demo"),
        "replay": ("replay", folder / "demo/video.mkv", "--fish", 5, "--out", folder / "replay"),
        **jobs_on(run),
        "import": ("import", folder / "export/tracks.csv", "--out", folder / "import"),
    }


def large_jobs(run: Run) -> dict[str, Job]:
    export = ("export", run.session.folder, "--out", run.folder / "export", "--format")
    video, tracks = DATA / "zebrafish-8/test_B.avi", DATA / "zebrafish-ring/trial1.txt"
    return jobs_on(run) | {
        "export as Parquet": (*export, "parquet"),
        "export for movement": (*export, "movement"),
        "export 2 s as MP4": (*export, "mp4", "--start", 30, "--end", 32),
        "replay": ("replay", video, "--fish", 8, "--out", run.folder / "replay"),
        "import": ("import", tracks, "--fps", 15, "--out", run.folder / "import"),
    }


def rows(run: Run, jobs: dict[str, Job], caches: Path) -> Iterator[tuple[str, str, str]]:
    for name, job in jobs.items():
        env = os.environ | {"NUMBA_CACHE_DIR": str(caches / AFTER.get(name, name.split()[0]))}
        try:
            if isinstance(job, str):
                command = sys.executable, "-c", PREAMBLE + job, run.session.folder, run.folder
                yield name, str(measure_program(command, env)), ""
            else:
                yield name, str(measure(*job, env=env)), TARGETS.get(name, "")
        except RuntimeError as failure:
            print(failure, file=sys.stderr)
            yield name, "FAILED", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", nargs="?", type=Path)
    parser.add_argument("--without", nargs="+", default=[], help="rows to leave out on the large session")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        protocol = Protocol(conditions=paper_conditions(SMALL_CONDITION_S))
        small = simulate(Experiment(fish=5, protocol=protocol), folder / "small")
        large = open_session(given.large.resolve()) if given.large else _an_hour(folder)
        for run, jobs in (
            (Run("Small, cold", small, 1000, folder / "cold"), small_jobs),
            (Run("Small, warm", small, 1000, folder / "warm"), small_jobs),
            (Run("Large, warm", large, 445_332, folder / "large"), large_jobs),
        ):
            run.folder.mkdir()
            left_out = given.without if run.session is large else ()
            wanted = {name: job for name, job in jobs(run).items() if name not in left_out}
            title = f"{run.title}: {len(run.session.times):,} frames, and {run.speeds:,} speeds"
            show(title, rows(run, wanted, folder / "caches"))


def _an_hour(folder: Path) -> Session:
    trial = simulate(Experiment(fish=5, protocol=Protocol()), folder / "paper")
    return repeat_for_an_hour(trial, folder / "hour")


if __name__ == "__main__":
    main()
