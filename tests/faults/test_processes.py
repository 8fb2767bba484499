"""Processes that die or hang. `python -m benchmarks.kills` repeats the kills 50 times at full rate."""

import os
import random
import re
import signal
import subprocess
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from benchmarks.kills import RESTARTED, kill
from benchmarks.trial import Trial, steered
from rig.bus.messages import FrameArrived, FrameFilmed, Network, Stimulus, Tracks
from rig.session.summary import summarise

VIRTUAL = steered('kind = "virtual"\nfps = 20')


@pytest.mark.parametrize(
    ("victim", "why", "status"),
    [
        ("camera", "The camera died", 1),
        ("projector", "The projector died", 1),
        ("recorder", "The recorder died", 1),
        ("supervisor", "The supervisor died", -signal.SIGKILL),
        ("all", "The recording is cut off", -signal.SIGKILL),
    ],
)
def test_a_kill_costs_under_a_second_and_leaves_nothing_behind(tmp_path, victim, why, status):
    after = kill(tmp_path, victim, random.Random(victim).uniform(1, 2), fps=20)
    summary = summarise(after.trial.session)
    assert not summary.complete and summary.why_incomplete.startswith(why)
    assert after.trial.process.returncode == status and "Traceback" not in after.trial.output
    assert after.tracks_lost_s < 1 and after.video_lost_s < 1
    assert not after.left_behind


@pytest.mark.parametrize(("blow", "cause"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "hung")])
def test_the_estimator_the_policy_and_the_console_come_back(shoalrig, tmp_path, blow, cause):
    with Trial(tmp_path, VIRTUAL) as trial:
        trial.wait_for_networks(30)
        for name, process in trial.processes().items():
            if name in RESTARTED:
                process.send_signal(blow)
        trial.wait_for_event("is back, after a gap of", times=3)
        trial.wait_for_networks(30)
        url = re.search(r"Console: (\S+)", trial.output)[1]
        assert build_opener(ProxyHandler({})).open(url, timeout=100).status == 200
        trial.stop()

    session, summary = trial.session, summarise(trial.session)
    assert trial.process.returncode == 0 and summary.why_incomplete == "The operator stopped the run."
    for name in RESTARTED:
        assert any(re.fullmatch(f"The {name} {cause}.* It was restarted.", text) for text in summary.warnings)
    assert summary.video_frames == session.count(FrameArrived)

    live, tracks = session.columns(Network), session.columns(Tracks)
    (gap,) = np.flatnonzero(np.diff(live["seq"]) != 1)
    assert (
        live["reset"][gap + 1] and summary.unestimated_frames == live["seq"][gap + 1] - live["seq"][gap] - 1
    )
    assert tracks["seq"].tolist() == list(range(live["seq"][-1] + 1))
    np.testing.assert_array_equal(live["frame"], tracks["frame"][live["seq"]])
    assert shoalrig("verify", session.folder).stdout.count("equal those recorded") == 2

    repaired, shown = session.best().columns(Network), session.columns(Stimulus, "time_s")["time_s"]
    np.testing.assert_array_equal(repaired["frame"], tracks["frame"])
    in_gap = slice(live["seq"][gap] + 1, live["seq"][gap + 1])
    assert shown[repaired["stimulus_seq"][in_gap].astype(int)] == pytest.approx(
        tracks["time_s"][in_gap], abs=1
    )


def test_a_trial_that_was_cut_off_gets_its_second_pass_later(shoalrig, tmp_path):
    with Trial(tmp_path, VIRTUAL) as trial:
        trial.wait_for_networks(30)
        assert "still being written" in shoalrig("repair", trial.folder, status=2).stderr
        trial.wait_for_networks(10)
        os.killpg(trial.process.pid, signal.SIGKILL)
    assert "shoalrig repair" in shoalrig("info", trial.folder).stdout
    live = trial.session.columns(Tracks)
    assert "cut off" in (said := shoalrig("repair", trial.folder).stdout) and "shoalrig repair" not in said
    assert "has had its second pass" in shoalrig("repair", trial.folder).stdout
    best = trial.session.best()
    assert best.layer == "repaired" and best.columns(Network)["frame"].tolist() == live["frame"].tolist()
    np.testing.assert_equal(trial.session.columns(Tracks), live)
    assert not list(trial.folder.glob("*-wal"))


def test_a_trial_whose_console_was_killed_is_complete(tmp_path):
    with Trial(tmp_path, VIRTUAL.replace("seconds = 600", "seconds = 4")) as trial:
        trial.wait_for_networks(1)
        trial.type("pause")  # so that it can't end first, however slow the machine
        trial.processes()["console"].kill()
        trial.wait_for_event("The console is back")
        trial.type("resume")
    summary = summarise(trial.session)
    assert trial.process.returncode == 0 and summary.complete and not summary.unestimated_frames


def test_a_trial_goes_on_without_an_estimator_that_keeps_dying(tmp_path):
    with Trial(tmp_path, VIRTUAL) as trial:
        trial.wait_for_networks(1)
        processes = trial.processes()
        processes["estimator"].kill()
        for deaths in range(1, 6):
            trial.wait_for_event("It was restarted", times=deaths)
            max(processes["supervisor"].children(), key=lambda child: child.create_time()).kill()
        trial.wait_for_event("It was not started again")
        tracked = trial.session.count(Tracks)
        trial.wait_until(lambda session: session.count(Tracks) > tracked + 10)
        trial.stop()
    assert trial.process.returncode == 0
    assert trial.session.best().count(Network) == trial.session.count(Tracks) > trial.session.count(Network)


@pytest.mark.parametrize("victim", ["projector", "recorder"])
def test_a_hung_projector_or_recorder_ends_the_trial_in_order(faulty_trial, tmp_path, victim):
    with faulty_trial(tmp_path, fault="impatient" * (victim == "recorder")) as trial:
        trial.wait_for_networks(5)
        trial.processes()[victim].suspend()
    assert trial.process.returncode == 1 and f"Error: The {victim} hung." in trial.output
    assert trial.session.why_incomplete() == f"The {victim} hung."
    last_picture_s = trial.session.columns(Stimulus)["time_s"][-1]
    assert trial.session.spans()[-1].end_s == pytest.approx(last_picture_s, abs=0.3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_or_a_shutdown_loses_nothing(tmp_path, number):
    with Trial(tmp_path, VIRTUAL) as trial:
        trial.wait_for_networks(11)
        os.killpg(trial.process.pid, number)
    session = trial.session
    assert trial.process.returncode == 130 and session.why_incomplete() == "The operator stopped the run."
    assert session.count(Network) == session.count(Tracks) > 10
    assert session.count(FrameFilmed) == session.count(FrameArrived)
    assert (trial.folder / "totals.json").exists()


def test_a_trial_outlasts_its_terminal(tmp_path):
    with Trial(tmp_path, VIRTUAL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as trial:
        trial.wait_for_networks(1)
        trial.process.stdout.close()
        os.killpg(trial.process.pid, signal.SIGHUP)
        trial.wait_for_networks(60)  # a status line is due every 40
        trial.process.terminate()
    summary = summarise(trial.session)
    assert summary.why_incomplete == "The operator stopped the run." and not summary.unestimated_frames
