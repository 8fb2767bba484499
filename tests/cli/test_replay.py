import hashlib
import json
import subprocess
import sys
from itertools import islice

import av
import cv2
import numpy as np
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment

import rig
from tracker.sources.footage import open_footage


def test_real_footage_goes_from_video_to_tables(shoalrig, shared_data, tmp_path):
    video = shared_data / "zebrafish-8" / "test_B.avi"
    shoalrig("replay", video, "--fish", 8, "--out", tmp_path / "s")
    info = json.loads(shoalrig("info", tmp_path / "s", "--json").stdout)
    assert (info["complete"], info["frames"], info["dropped_frames"], info["warnings"]) == (True, 508, 0, [])
    assert info["latency_ms"] is None and info["processing_fps"] > 0
    (source,) = rig.open_session(tmp_path / "s").manifest.sources
    assert source.sha256 == hashlib.sha256(video.read_bytes()).hexdigest()

    shoalrig("export", tmp_path / "s", "--out", tmp_path / "csv")
    tracks = pl.read_csv(tmp_path / "csv" / "tracks.csv")
    assert tracks["time_s"][-1] == pytest.approx(507 / 28.07)
    ours = tracks.select("x_px", "y_px").to_numpy().reshape(508, 8, 2)
    reference = np.genfromtxt(video.with_name("test_B_reference.csv"), delimiter=",", skip_header=1)
    reference = reference[:, 1:].reshape(508, 8, 2)
    near = np.linalg.norm(ours[:, :, None] - reference[:, None], axis=3) < 29
    matched = sum(frame[linear_sum_assignment(frame, maximize=True)].sum() for frame in near)
    assert matched / np.isfinite(reference[..., 0]).sum() >= 0.97
    s_att = pl.read_csv(tmp_path / "csv" / "indices.csv", infer_schema_length=None)["s_att"]
    assert len(s_att) == 508 and s_att.count() > 430 and s_att.min() > 0


@pytest.mark.parametrize(("fish", "complaint"), [(3, "More than 3 fish"), (8, "Usually 5 fish")])
def test_a_wrong_number_of_fish_is_said(shoalrig, filmed_trial, tmp_path, fish, complaint):
    video = filmed_trial.folder / "video.mkv"
    done = shoalrig("replay", video, "--fish", fish, "--arena", "60,60,950,940", "--out", tmp_path / "s")
    assert complaint in done.stdout


@pytest.mark.parametrize(
    ("footage", "options", "message"),
    [
        ("missing.avi", [], "missing.avi doesn't exist"),
        ("notes.mp4", [], "can't be read as a video"),
        ("empty", [], "holds no pictures"),
        (None, ["--fish", "0"], "from 1 to 200"),
        (None, ["--fish", "5000"], "from 1 to 200"),
        (None, ["--fish", "five"], "--fish"),
        (None, ["--fps", "nan"], "from 1 to 1000"),
        (None, ["--arena", "1,2,3"], "four numbers"),
        (None, ["--arena", "5000,0,6000,10"], "outside the picture"),
        (None, ["--arena", "0,0,30,300"], "No fish were found"),
        (None, ["--calibration", "notes.mp4"], "is no calibration"),
        (None, ["--weights", "notes.mp4"], "notes.mp4"),
        (None, ["--out", "empty"], "already exists"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(
    shoalrig, filmed_trial, tmp_path, footage, options, message
):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "empty").mkdir()
    footage = footage or filmed_trial.folder / "video.mkv"
    done = shoalrig("replay", footage, "--fish", 5, "--out", "s", *options, status=2, cwd=tmp_path)
    assert message in " ".join(done.stderr.replace("│", " ").split())
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "notes.mp4"]


@pytest.fixture
def clips(filmed_trial, tmp_path):
    for name in ("fish1", "fish2"):
        (tmp_path / name).mkdir()
        for frame in islice(open_footage(filmed_trial.folder / "video.mkv").frames(), 10):
            cv2.imwrite(str(tmp_path / name / f"{frame.number}.png"), frame.image)
    (tmp_path / "bad.mp4").write_text("not a video")


def test_several_videos_run_side_by_side_and_a_bad_one_sinks_no_other(shoalrig, clips, tmp_path):
    (tmp_path / "who.csv").write_text("file,group\nfish1,A\nfish2,-B\nbad.mp4,C\n")
    options = "--fish", 5, "--fps", 60, "--subjects", "who.csv", "--realtime", "--out", "all"
    done = shoalrig("replay", "fish1", "bad.mp4", "fish2", *options, status=2, cwd=tmp_path)
    assert "can't be read as a video" in done.stderr and "1 of 3 trials were not replayed: bad" in done.stderr
    sessions = [rig.open_session(folder) for folder in sorted((tmp_path / "all").iterdir())]
    assert [(len(s.times), s.manifest.experiment["subjects"]["group"]) for s in sessions] == [
        (10, "A"),
        (10, "-B"),
    ]
    assert all(session.manifest.paced for session in sessions)


def test_a_schedulers_worker_in_another_folder_replays_them(shoalrig, clips, tmp_path):
    cluster = (
        "import sys; from distributed import LocalCluster;"
        "cluster = LocalCluster(n_workers=1, processes=False, protocol='tcp', host='127.0.0.1',"
        " dashboard_address='127.0.0.1:0', scheduler_kwargs={'dashboard': False}, local_directory='.');"
        "print(cluster.scheduler_address, flush=True); sys.stdin.read();"
        "print(sum(worker.state.executed_count for worker in cluster.workers.values())); cluster.close()"
    )
    (elsewhere := tmp_path / "elsewhere").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", cluster], cwd=elsewhere, **pipes) as dask:
        options = "--fish", 5, "--fps", 60, "--scheduler", dask.stdout.readline().strip(), "--out", "all"
        done = shoalrig("replay", "fish1", "bad.mp4", *options, status=2, cwd=tmp_path)
        assert dask.communicate(timeout=60)[0].strip() == "2"
    assert "can't be read as a video" in done.stderr and "1 of 2 trials were not replayed: bad" in done.stderr
    session = rig.open_session(tmp_path / "all" / "fish1")
    assert (len(session.times), session.why_incomplete(), session.manifest.paced) == (10, None, False)


def test_footage_of_no_stated_length_ends_at_the_limit_and_keeps_what_came_before(filmed_trial, tmp_path):
    with av.open(filmed_trial.folder / "video.mkv") as video, av.open(tmp_path / "raw.h264", "w") as raw:
        stream = raw.add_stream_from_template(video.streams.video[0])
        for packet in islice(video.demux(), 60):
            packet.stream = stream
            raw.mux(packet)
    (launcher := tmp_path / "launcher.py").write_text(  # the player's process imports it too
        "import rig.cli, rig.limits\n"
        "rig.limits.MOST_POSITIONS = 5 * 40\n"
        "if __name__ == '__main__':\n"
        "    rig.cli.main()\n"
    )
    command = [
        sys.executable,
        launcher,
        *["replay", "raw.h264", "--fish", "5", "--fps", "60", "--headless", "--out", "s"],
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "The limit is 40 with 5 fish" in done.stderr
    assert len(rig.open_session(tmp_path / "s").best().trajectories().positions) == 40
