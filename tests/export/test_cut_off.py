"""`export`, `review` and `analyze` on what a bad day leaves behind."""

import os
import shutil
import sqlite3
from contextlib import closing

import av
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rig
from rig.bus.messages import Event
from rig.cli.export import Format, export
from rig.console.review import ReviewView
from rig.export import tables
from rig.report.cautions import cautions
from rig.report.findings import findings
from rig.session.writer import RecordingWriter

PER_FRAME = "frames", "tracks", "network", "stimulus", "video"
TABLES = [Format.csv, Format.parquet, Format.movement]
BARE = {"surrogates": 0}
NOWHERE = f"x'{np.full((5, 2), np.nan).tobytes().hex()}'"
HIDE = f"UPDATE tracks SET positions = {NOWHERE}, positions_px = {NOWHERE}, confidence = zeroblob(40)"
RENUMBER = "CREATE TABLE t AS SELECT * FROM {0}; DROP TABLE {0}; ALTER TABLE t RENAME TO {0}"


@pytest.fixture
def altered(filmed_trial, tmp_path):
    """A copy of the six-second trial, after these statements."""

    def alter(*statements):
        ignored = shutil.ignore_patterns("repaired.*")
        folder = shutil.copytree(filmed_trial.folder, tmp_path / "trial", ignore=ignored)
        with closing(sqlite3.connect(folder / "recording.sqlite")) as database:
            database.executescript(";".join(statements))
            for table in PER_FRAME:  # a recorder leaves no holes in the row numbers
                database.executescript(RENUMBER.format(table))
        return rig.open_session(folder)

    return alter


def cut_after(frames):
    rows = [f"DELETE FROM {table} WHERE rowid > {frames}" for table in PER_FRAME]
    return *rows, "DELETE FROM events", "DELETE FROM encounters"


def test_a_session_without_frames_gives_empty_tables_and_plain_refusals(altered, tmp_path, capsys):
    session = altered(*cut_after(0))
    export(session.folder, tmp_path / "out", TABLES)
    assert "No frame was tracked" in capsys.readouterr().err
    assert all(pl.read_csv(tmp_path / f"out/{name}.csv").is_empty() for name in ("tracks", "network"))
    assert rig.table(session, "indices").is_empty()
    with pytest.raises(rig.UserError, match="holds no frame"):
        export(session.folder, tmp_path / "out", [Format.mp4])
    with pytest.raises(rig.UserError, match="no tracked frame"):
        ReviewView(session)
    with pytest.raises(rig.UserError, match="No fish was seen"):
        rig.analyze(session, workers=1)


def test_an_empty_tank_is_exported_and_reviewed_but_not_analysed(altered, tmp_path):
    session = altered(HIDE)
    export(session.folder, tmp_path / "out", [*TABLES, Format.mp4], end=0.1)
    tracks = pl.read_csv(tmp_path / "out/tracks.csv")
    assert len(tracks) == 360 * 5 and not tracks["x_px"].count() and not tracks["seen"].any()
    view = ReviewView(session)
    assert np.isnan(view.frame(100)["network"]["weights"]).all() and view.stretch(100)["why_no_states"]
    with pytest.raises(rig.UserError, match="No fish was seen"):
        rig.analyze(session, workers=1)


def test_a_report_says_what_was_missing_why_it_ended_and_what_the_rig_warned_of(altered):
    session = altered(f"{HIDE} WHERE frame < 180")
    with closing(RecordingWriter(session.folder)) as writer:
        writer.write(Event(time_s=1, stage="estimator", kind="warning", text="It was restarted."))
        writer.write(Event(time_s=6, stage="camera", kind="failed", text="The camera is gone."))
    (cohort,) = rig.analyze(session.folder, BARE, workers=1).cohorts
    assert cohort.chosen("periods")["s_att"].is_null().to_list() == [True, False]
    assert "tracked in only" in findings(cohort)[0]
    ended, warned, *_ = cautions(cohort)
    assert "Incomplete" in ended and "trial. The camera is gone." in ended
    assert warned == "In trial: It was restarted."


def test_a_gap_in_the_network_shifts_no_row(altered, filmed_trial, tmp_path, capsys):
    session = altered("DELETE FROM network WHERE frame BETWEEN 120 AND 269")  # over a change of condition
    export(session.folder, tmp_path / "out")
    assert "No network was recorded for 150 of the 360" in capsys.readouterr().err
    for name in ("network", "influence", "indices"):
        expected = pl.concat(getattr(tables, name)(filmed_trial)).filter(
            ~pl.col("frame").is_between(120, 269)
        )
        assert_frame_equal(pl.concat(getattr(tables, name)(session)), expected)
    view, intact = ReviewView(session), ReviewView(filmed_trial)
    assert "No network was recorded" in view.describe()["notice"]
    for frame in (60, 130, 230, 300):
        weights = view.frame(frame)["network"]["weights"]
        assert np.isfinite(weights).any()
        np.testing.assert_allclose(weights, intact.frame(frame)["network"]["weights"], atol=2e-3)


def test_no_network_is_shown_amid_dropped_frames(altered):
    session = altered(*(f"DELETE FROM {t} WHERE frame BETWEEN 20 AND 119" for t in ("tracks", "network")))
    assert ReviewView(session).frame(40)["network"] is None


@pytest.mark.parametrize("listed", [100, 360])
def test_a_cut_off_video_may_hold_more_or_fewer_pictures_than_are_listed(
    altered, filmed_trial, tmp_path, capsys, listed
):
    session = altered(f"DELETE FROM video WHERE frame >= {listed}", "DELETE FROM events")
    with av.open(video := session.folder / "video.mkv") as container:
        cut = [packet.pos for packet in container.demux()][110] + 20  # within a picture, and before the index
    os.truncate(video, cut)
    last = min(listed, 110) - 1
    view, intact = ReviewView(session), ReviewView(filmed_trial)
    for frame in (10, 359, 11, last + 1, last, 65):
        assert view.frame(frame)["picture"] == (intact.frame(frame)["picture"] if frame <= last else None)
    export(session.folder, tmp_path / "out", [Format.mp4], start=(last - 2) / 60, end=3)
    said = capsys.readouterr().err
    assert "incomplete" in said and f"leaves out {179 - last} of its {182 - last} frames" in said


def test_a_video_that_cannot_be_opened_leaves_the_tracks_to_review(altered):
    session = altered()
    os.truncate(session.folder / "video.mkv", 0)
    view = ReviewView(session)
    assert "can't be read as a video" in view.describe()["notice"] and view.frame(5)["picture"] is None
