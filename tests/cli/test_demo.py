"""Whole runs of real processes. Nothing here depends on how fast the machine is."""

import json
import os

import av
import numpy as np
import pytest

import rig
from rig.bus.messages import FrameArrived, FrameFilmed, Network, Stimulus, Tracks, Truth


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
