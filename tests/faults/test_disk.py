import time

import av

from rig.bus.messages import FrameArrived, FrameFilmed, Network, Tracks
from rig.session.summary import summarise


def test_a_disk_that_stalls_loses_nothing(faulty_trial, troubles, tmp_path):
    with faulty_trial(tmp_path) as trial:
        trial.wait_for_networks(5)
        trial.suffer("slow disk")
        time.sleep(3)  # three times as long as the ring holds a frame
        trial.suffer("")
        trial.stop()
    session, summary = trial.session, summarise(trial.session)
    assert summary.duration_s > 3 and not troubles(session)
    assert summary.video_frames == session.count(FrameArrived) and session.count(Network) == session.count(
        Tracks
    )


def test_on_a_filling_disk_the_video_gives_way_and_then_the_trial_ends_in_order(faulty_trial, tmp_path):
    with faulty_trial(tmp_path) as trial:
        trial.wait_until(lambda session: session.count(FrameFilmed) > 5)
        trial.suffer("little room")
        trial.wait_for_event("the disk is nearly full. The tracks go on.")
        trial.suffer("full but for the reserve")
        trial.wait_for_event("The tracks go on in a small reserve.")
        trial.wait_for_networks(20)
        trial.suffer("full disk")
    session, summary = trial.session, summarise(trial.session)
    assert trial.process.returncode == 1 and "Traceback" not in trial.output
    assert "database or disk is full" in summary.why_incomplete
    assert session.columns(Tracks)["seq"].tolist() == list(range(session.count(Tracks)))
    with av.open(trial.folder / "video.mkv") as video:
        assert 5 < len(list(video.decode(video=0))) == summary.video_frames < session.count(FrameArrived) - 15


def test_a_trial_whose_tracks_would_not_fit_never_starts(faulty_trial, tmp_path):
    with faulty_trial(tmp_path, fault="little room") as trial:
        pass
    assert trial.process.returncode == 2 and "has 5 MB free" in trial.output and not trial.folder.exists()
