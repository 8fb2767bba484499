"""Sessions as a bad day, a copy or an archive leaves them."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import rig
from rig.bus.messages import FrameArrived, Network, Tracks
from rig.corrections.log import Swap, append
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


def test_a_session_that_was_read_as_it_grew_ignores_the_second_pass_over_all_of_it(
    shoalrig, filmed_trial, tmp_path
):
    folder = shutil.copytree(filmed_trial.folder, tmp_path / "s")
    with closing(sqlite3.connect(folder / "recording.sqlite")) as database, database:
        for table in ("frames", "tracks", "network"):
            database.execute(f"DELETE FROM {table} WHERE frame >= 10")
    early = rig.open_session(folder)
    assert early.count(Tracks) == 10
    shoalrig("repair", shutil.copytree(filmed_trial.folder, folder, dirs_exist_ok=True))
    assert rig.open_session(folder).best().layer == "repaired"
    assert early.best().layer == "live" and len(early.best().trajectories().positions) == 10


def test_repair_leaves_corrections_and_other_trackers_tracks_alone(shoalrig, filmed_trial, tmp_path):
    reviewed, foreign = (
        shutil.copytree(filmed_trial.folder, tmp_path / "a"),
        shutil.copytree(STORED, tmp_path / "b"),
    )
    append(reviewed, Swap(1, 2, 50), "live")
    for folder, why in ((reviewed, "has corrections to its live tracks"), (foreign, "nothing to repair")):
        assert (
            why in shoalrig("repair", folder, status=2).stderr and not (folder / "repaired.sqlite").exists()
        )
