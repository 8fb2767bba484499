import json
import shutil
import sqlite3
from contextlib import closing

import av
import numpy as np
import pytest

import rig
from calibration import Calibration
from rig.bus.messages import Event, FrameArrived, Network, Stimulus, Tracks
from rig.conditions.timeline import Timeline
from rig.session.manifest import Manifest
from rig.session.summary import summarise
from rig.session.totals import keep_totals
from rig.session.video import VideoWriter
from rig.session.writer import RecordingWriter, create_session
from rig.stages.layering import stimuli_shown
from stimulus.fields import Rotation

MS = 1_000_000


def new_session(folder, fish=2):
    calibration = Calibration.overhead((100, 100))
    manifest = Manifest(kind="live", fish=fish, fps=10, paced=True, experiment={}, calibration=calibration)
    create_session(folder, manifest)
    return RecordingWriter(folder)


def tracks(frame, fish=2):
    points = np.arange(2.0 * fish).reshape(fish, 2) + frame
    arrays = {
        "positions_px": points,
        "positions": points,
        "headings": points[:, 0],
        "confidence": np.ones(fish),
    }
    return Tracks(frame=frame, time_s=frame / 10, arrival_ns=frame * 100 * MS, **arrays)


def stimulus(time_s, frame, flip_ms):
    field = Rotation((1, 2), True, 3, 4, True)
    return Stimulus(time_s=time_s, step=0, condition="S", field=field, frame=frame, flip_ns=flip_ms * MS)


@pytest.mark.parametrize("fish", [1, 2, 3])
def test_messages_come_back_as_they_were_written(tmp_path, fish):
    writer = new_session(tmp_path / "s", fish)
    written = [
        tracks(0, fish),
        stimulus(0.1, None, 5),
        Event(time_s=1.0, stage="a", kind="note", text="';--"),
    ]
    for message in written:
        writer.write(message)
    writer.close()
    session = rig.open_session(tmp_path / "s")
    for message in written:
        (read,) = session.messages(type(message))
        for name in message.__struct_fields__:
            np.testing.assert_array_equal(
                getattr(read, name), getattr(message, name), strict=name == "positions"
            )


def test_dropped_frames_are_counted_and_leave_empty_rows(tmp_path):
    writer = new_session(tmp_path / "s")
    for frame in (0, 1, 3, 4):  # the camera lost frame 2, and the tracker skipped frame 1
        writer.write(FrameArrived(frame=frame, time_s=frame / 10, arrival_ns=0))
    for frame in (0, 3, 4):
        writer.write(tracks(frame))
    for message in (stimulus(0, None, 1), stimulus(0, 0, 10), stimulus(0, 0, 200), stimulus(0.4, 4, 420)):
        writer.write(message)
    writer.close()
    session = rig.open_session(tmp_path / "s")
    summary, paths = summarise(session), session.trajectories()
    assert (summary.frames, summary.dropped_frames, summary.duration_s) == (5, 2, 0.5)
    assert paths.times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    np.testing.assert_array_equal(paths.positions[:, 0, 0], [0, np.nan, np.nan, 3, 4])
    assert (summary.latency_ms.frame_to_flip.p50, summary.latency_ms.frame_to_flip.max) == (20, 120)


def test_a_session_that_is_being_written_opens_with_what_was_committed(tmp_path):
    writer = new_session(tmp_path / "s")
    assert summarise(rig.open_session(tmp_path / "s")).frames == 0
    writer.store([tracks(0)])
    writer.write(tracks(1))
    shutil.copytree(tmp_path / "s", tmp_path / "as a kill #leaves it?")
    for name in ("s", "as a kill #leaves it?"):
        session = rig.open_session(tmp_path / name)
        assert session.count(Tracks) == 1
        assert "cut off" in session.why_incomplete()
    writer.close()


def test_a_closed_session_is_plain_sqlite_that_reading_leaves_alone(filmed_trial):
    before = {file.name: file.stat().st_mtime_ns for file in filmed_trial.folder.iterdir()}
    assert summarise(filmed_trial).complete
    assert before == {file.name: file.stat().st_mtime_ns for file in filmed_trial.folder.iterdir()}
    database = sqlite3.connect(filmed_trial.folder / "recording.sqlite")
    assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
    (blob,) = database.execute("SELECT weights FROM network WHERE frame = 170").fetchone()
    database.close()
    weights = filmed_trial.columns(Network, "weights")["weights"]
    np.testing.assert_array_equal(np.frombuffer(blob, "<f8").reshape(5, 5), weights[170])


def test_kept_totals_are_used_only_while_they_fit_the_recording(tmp_path):
    writer, folder = new_session(tmp_path / "s"), tmp_path / "s"
    writer.store([FrameArrived(frame=0, time_s=0, arrival_ns=0), tracks(0)])
    counted = summarise(rig.open_session(folder))
    keep_totals(rig.open_session(folder))
    assert summarise(rig.open_session(folder)) == counted
    kept = folder / "totals.json"
    kept.write_text(kept.read_text().replace('"seen_share":1.0', '"seen_share":0.5'))
    assert summarise(rig.open_session(folder)).seen_share == 0.5
    writer.store([FrameArrived(frame=1, time_s=0.1, arrival_ns=0)])
    assert summarise(rig.open_session(folder)).seen_share == 1
    kept.write_bytes(b"\xff{")
    assert summarise(rig.open_session(folder)).frames == 2
    writer.close()


def test_conditions_are_found_on_a_camera_clock_that_drifts(tmp_path):
    writer, rng = new_session(tmp_path / "s"), np.random.default_rng(0)
    for frame in range(20_000):  # by the computer's clock, frame 19,009.5 is at 1,900 s
        arrival_s = frame / 10 / 1.0005 + rng.exponential(0.003)
        writer.write(FrameArrived(frame=frame, time_s=frame / 10, arrival_ns=round(arrival_s * 1e9)))
    for step, time_s in ((0, 0), (1, 1900), (1, 1999)):
        field = Rotation((0, 0), step == 0, 3, 4, True)
        writer.write(Stimulus(time_s=time_s, step=step, condition=f"S{step}", field=field))
    writer.close()
    timeline = Timeline(rig.open_session(tmp_path / "s"))
    directions = timeline.directions(np.full((20_000, 2, 2), [1.0, 0]))
    assert timeline.periods[1].frames.start == 19_010
    assert directions[19_009:19_011, 0, 1].tolist() == [1, -1]


def test_a_restarted_estimator_costs_no_frame_its_stimulus_in_a_layer(filmed_trial, tmp_path):
    folder = shutil.copytree(filmed_trial.folder, tmp_path / "s")
    with closing(sqlite3.connect(folder / "recording.sqlite")) as database, database:
        database.execute("UPDATE tracks SET sent_ns = sent_ns + 1")  # a simulation's clock stands still
        database.execute("DELETE FROM network WHERE seq BETWEEN 100 AND 199")
        database.execute("UPDATE network SET stimulus_seq = NULL WHERE seq = 200")
    session = rig.open_session(folder)
    assert stimuli_shown(session, session.columns(Tracks)) == list(range(360))


def test_a_session_is_never_made_over_another(tmp_path):
    new_session(tmp_path / "s").close()
    with pytest.raises(rig.UserError, match="already exists"):
        new_session(tmp_path / "s")


def test_a_newer_or_damaged_session_is_refused_by_name(tmp_path):
    new_session(tmp_path / "s").close()
    (tmp_path / "s" / "recording.sqlite").write_bytes(b"rubbish" * 500)
    with pytest.raises(rig.UserError, match=r"recording\.sqlite can't be read"):
        summarise(rig.open_session(tmp_path / "s"))
    (tmp_path / "s" / "session.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(rig.UserError, match="format 99"):
        rig.open_session(tmp_path / "s")


def test_video_that_was_never_closed_lacks_under_a_second(tmp_path):
    rng = np.random.default_rng(0)
    writer = VideoWriter(tmp_path / "open.mkv", (65, 49), 60)
    for frame in range(200):
        writer.write(rng.normal(frame + 20, 2, (49, 65)).astype(np.uint8), frame / 60)
    shutil.copy(tmp_path / "open.mkv", tmp_path / "killed.mkv")
    writer.close()
    with av.open(tmp_path / "killed.mkv") as video:
        pictures = [(p.time, p.to_ndarray(format="gray")[:48, :64].mean()) for p in video.decode(video=0)]
    times, brightness = np.transpose(pictures)
    assert len(pictures) > 140
    assert times == pytest.approx(np.arange(len(times)) / 60, abs=0.0006)
    assert brightness == pytest.approx(np.arange(len(times)) + 19.5, abs=2.5)
