"""Sessions as a bad day, a copy or an archive leaves them."""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import rig
from rig.bus.messages import RECORDED, FrameArrived, Network, Tracks
from rig.experiment.model import Experiment
from rig.session.summary import summarise
from rig.session.writer import RecordingWriter

STORED = Path(__file__).parents[1] / "formats" / "1" / "session"


def run_without_privileges(*arguments):
    """The superuser may write to a read-only folder, unless that right is dropped."""
    drop = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    done = subprocess.run([*drop, sys.executable, "-m", "rig", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def one_more_frame(session):
    *_, last = session.messages(FrameArrived)
    return FrameArrived(frame=last.frame + 1, time_s=last.time_s + 0.1, arrival_ns=0)


@pytest.mark.parametrize("lost", ["nothing", "-shm", "-shm -wal"])
def test_a_session_that_was_cut_off_opens_when_moved_and_read_only(tmp_path, lost):
    writer = RecordingWriter(shutil.copytree(STORED, tmp_path / "live"))
    writer.store([one_more_frame(rig.open_session(STORED))])
    ignored = shutil.ignore_patterns(*(f"*{ending}" for ending in lost.split()))
    archive = shutil.copytree(tmp_path / "live", tmp_path / "archive é", ignore=ignored)
    writer.close()
    for path in (*archive.iterdir(), archive):
        path.chmod(0o555)
    before = {file.name: file.read_bytes() for file in archive.iterdir()}
    info = json.loads(run_without_privileges("info", archive, "--json"))
    assert info["frames"] == len(rig.open_session(STORED).times) + ("-wal" not in lost)
    assert before == {file.name: file.read_bytes() for file in archive.iterdir()}


def test_a_moved_and_read_only_session_verifies_and_exports(filmed_trial, tmp_path):
    archive = shutil.copytree(filmed_trial.folder, tmp_path / "archive")
    for path in (*archive.iterdir(), archive):
        path.chmod(0o555)
    assert "all 360 equal" in run_without_privileges("verify", archive)
    run_without_privileges("export", archive, "--out", tmp_path / "tables")
    assert len((tmp_path / "tables" / "tracks.csv").read_text().splitlines()) == 1 + 360 * 5


def test_the_tables_of_a_growing_session_agree_with_each_other(tmp_path):
    writer = RecordingWriter(shutil.copytree(STORED, tmp_path / "s"))
    session, stored = rig.open_session(tmp_path / "s"), rig.open_session(STORED)
    session.count(Tracks)
    writer.store([one_more_frame(stored), next(stored.messages(Tracks)), next(stored.messages(Network))])
    assert summarise(session.best()) == summarise(stored)
    assert rig.open_session(tmp_path / "s").count(Tracks) == stored.count(Tracks) + 1
    writer.close()


def damaged(content, rng):
    if rng.random() < 0.2:
        return content[: rng.randrange(len(content))]
    content = bytearray(content)
    for _ in range(rng.choice([1, 5, 50])):
        content[rng.randrange(len(content))] = rng.choice([0, 255, rng.randrange(256), *b"09-"])
    return content


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["recording.sqlite", "session.json"])
def test_a_damaged_session_is_read_or_refused_but_never_crashes(tmp_path, name):
    folder, read = shutil.copytree(STORED, tmp_path / "s"), 0
    for seed in range(300):
        (folder / name).write_bytes(damaged((STORED / name).read_bytes(), random.Random(seed)))
        with suppress(rig.UserError):
            session = rig.open_session(folder)
            summarise(session)
            session.trajectories()
            session.manifest.settings(Experiment)
            for kind in RECORDED:
                list(session.messages(kind))
            read += 1
    assert 0 < read < 300
