"""Whole runs of real processes. Nothing here depends on how fast the machine is."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import av
import numpy as np
import psutil
import pytest

import rig
from rig.bus.messages import FrameArrived, FrameFilmed, Network, Stimulus, Tracks, Truth
from rig.session.summary import summarise

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals to a process group")


def test_the_demo_records_everything(shoalrig, tmp_path):
    done = shoalrig("demo", "--seconds", 4, cwd=tmp_path, env={**os.environ, "DISPLAY": ""})
    (folder,) = (tmp_path / "sessions").iterdir()
    assert folder.name in done.stdout and "shoalrig export" in done.stdout
    info = json.loads(shoalrig("info", folder, "--json").stdout)
    assert info["complete"] and info["fish"] == 5 and info["conditions"] == ["C", "S1", "S2", "S3"]
    for wait in info["latency_ms"].values():
        assert 0 < wait["p50"] <= wait["p99"] <= wait["max"]

    session = rig.open_session(folder)
    for kind in (FrameArrived, Tracks, Network, Stimulus, Truth):
        assert session.columns(kind, "seq")["seq"].tolist() == list(range(session.count(kind)))
    arrived, tracked = session.columns(FrameArrived)["frame"], session.columns(Tracks)["frame"]
    assert info["frames"] - info["dropped_frames"] == len(tracked) and tracked[-1] == arrived[-1]
    np.testing.assert_array_equal(session.columns(Network)["frame"], tracked)
    np.testing.assert_array_equal(session.columns(FrameFilmed)["frame"], arrived)
    with av.open(folder / "video.mkv") as video:
        times = [packet.pts / 1000 for packet in video.demux() if packet.size]
        assert min(video.streams[0].width, video.streams[0].height) >= 960
    assert times == pytest.approx(session.times[arrived], abs=0.0006)
    assert session.manifest.found["body_length_px"] == pytest.approx(70, rel=0.15)
    assert len(session.manifest.weights.sha256) == 64 and "onnxruntime" in session.manifest.versions


@contextmanager
def running_demo(folder):
    """A demo that has stored some tracks. On leaving, every process of it must be gone."""
    command = [sys.executable, "-m", "rig", "demo", "--headless", "--seconds", "600", "--out", folder]
    demo = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while demo.poll() is None:
            time.sleep(0.1)
            with suppress(rig.UserError):
                if rig.open_session(folder).count(Network) > 10:
                    break
        family = psutil.Process(demo.pid).children(recursive=True)
        yield demo, [child for child in family if "spawn_main" in " ".join(child.cmdline())]
        demo.communicate(timeout=60)  # ends only when every process has let go of the pipe
        _, left = psutil.wait_procs(family, timeout=1)
        assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(demo.pid, signal.SIGKILL)


@posix_only
def test_ctrl_c_leaves_a_readable_session_and_no_process(tmp_path):
    with running_demo(tmp_path / "s") as (demo, _):
        os.killpg(demo.pid, signal.SIGINT)
    session = rig.open_session(tmp_path / "s")
    assert demo.returncode == 130
    assert summarise(session).why_incomplete == "The operator stopped the run."
    assert session.count(Network) == session.count(Tracks) > 10
    assert session.count(FrameFilmed) == session.count(FrameArrived)


@posix_only
def test_children_close_the_session_and_exit_when_the_supervisor_dies(tmp_path):
    with running_demo(tmp_path / "s") as (demo, _):
        demo.kill()
    assert rig.open_session(tmp_path / "s").why_incomplete() == "The supervisor died."


@posix_only
def test_a_dead_camera_ends_the_run_in_order(tmp_path):
    with running_demo(tmp_path / "s") as (demo, children):
        min(children, key=lambda child: child.pid).kill()
    assert demo.returncode == 1
    assert "The camera died" in rig.open_session(tmp_path / "s").why_incomplete()
