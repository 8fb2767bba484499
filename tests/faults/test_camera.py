import numpy as np
import pytest

from rig.bus.messages import FrameArrived, Network, Tracks
from rig.session.summary import summarise


def test_repeats_a_lower_rate_darkness_and_a_jumping_clock_are_survived(
    shoalrig, faulty_trial, webcam, tmp_path
):
    with faulty_trial(tmp_path, webcam) as trial:
        trial.wait_for_networks(5)
        for times, fault in enumerate(("repeats", "half rate"), 1):
            trial.suffer(fault)
            trial.wait_for_event("delivers 15.0 frames a second, not 30", times)
            trial.suffer("dark")  # identical pictures, but new ones
            trial.wait_for_event("back at 30 frames a second", times)
        for fault, said in (("clock ahead", "jumped by +3"), ("", "jumped by -3")):
            trial.suffer(fault)
            trial.wait_for_event(said)
        trial.stop()
    session, frames = trial.session, trial.session.columns(FrameArrived)
    assert trial.process.returncode == 0 and session.count(Network) == session.count(Tracks)
    assert np.count_nonzero(np.diff(frames["frame"]) == 2) >= 20  # each counts as a lost frame
    assert frames["time_s"] - frames["time_s"][0] == pytest.approx(frames["frame"] / 30)
    assert session.duration_s == pytest.approx(np.ptp(frames["arrival_ns"]) / 1e9, abs=2)
    assert "equal those recorded" in shoalrig("verify", session.folder).stdout


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("unplugged", "Is it unplugged?"),
        ("stall", "delivered no picture for 3 s"),
        ("frozen", "repeated one picture"),
    ],
)
def test_a_camera_that_fails_ends_the_trial_on_a_neutral_picture(faulty_trial, webcam, tmp_path, fault, why):
    with faulty_trial(tmp_path, webcam, "watched") as trial:
        trial.wait_for_networks(10)
        trial.suffer(f"{fault}, watched")
    session, summary = trial.session, summarise(trial.session)
    assert (
        trial.process.returncode
        and why in summary.why_incomplete
        and why in trial.output.partition("Error: ")[2]
    )
    assert summary.video_frames == session.count(FrameArrived) and not summary.unestimated_frames
    assert summary.best_tracks == "repaired"
    pictures = (tmp_path / "pictures.txt").read_text().split()
    assert "dots" in pictures and pictures[-1] == "neutral"


def test_a_camera_at_half_its_rate_from_the_start_is_refused(faulty_trial, webcam, tmp_path):
    with faulty_trial(tmp_path, webcam, "repeats") as trial:
        pass
    assert trial.process.returncode == 2 and "delivers 15.0 frames a second" in trial.output
    assert not trial.folder.exists()
