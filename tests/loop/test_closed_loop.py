"""The closed loop on the simulated clock."""

import sqlite3

import numpy as np
import pytest

from rig.bus.messages import Decision, Network, Stimulus, Tracks, Truth
from rig.errors import UserError
from rig.experiment.model import Experiment, VirtualCamera
from rig.stages.deciding import DecidingStage
from rig.stages.estimation import EstimationStage
from rig.stages.showing import ShowingStage
from rig.virtual.optics import true_calibration
from rig.virtual.simulation import run_loop, simulate
from stimulus.policies import TargetSensitive
from stimulus.policy import Shoal
from stimulus.protocol import Condition, Protocol

PATCH = {"label": "p", "pattern": "patch", "goal_cm": (32, 8)}
WANDERING = """
from stimulus.policy import Follow

class Wandering:
    def decide(self, shoal):
        shoal.positions[:] = 0
        if 1 < shoal.time_s < 2:
            raise KeyError("a slip")
        return Follow(shoal.rng.integers(5))
"""


def experiment(*conditions, fps=20, **school):
    return Experiment(
        fish=5, camera=VirtualCamera(fps=fps, **school), protocol=Protocol(conditions=conditions)
    )


def of_kind(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


def test_the_leader_is_targeted_once_it_is_clear():
    lead = Condition(**PATCH, seconds=70, policy="leader")
    messages = list(run_loop(experiment(lead, leader_pull=8)))
    targets = [stimulus.field.target for stimulus in of_kind(Stimulus, messages)]
    assert set(targets[:200]) == {None} and set(targets) == {None, 0} and targets.count(0) > 200


def test_the_set_point_is_reached():
    hold = Condition(label="hold", seconds=150, policy="set_point", share=0.25)
    late = of_kind(Network, run_loop(experiment(hold)))[1400:]
    assert np.nanmean([n.s_stim / (n.s_stim + n.s_att + n.s_auto) for n in late]) == pytest.approx(
        0.25, abs=0.03
    )


def test_the_sensitive_policy_tries_every_fish_and_keeps_the_one_that_responds():
    policy, responses, zeros = TargetSensitive(3), np.array([1.0, 4.0, 2.0]), np.zeros(3)
    targets = [
        policy.decide(Shoal(time_s, zeros, zeros, np.ones((3, 3)), responses, zeros, None, None)).fish
        for time_s in np.arange(0, 55, 0.5)
    ]
    assert targets == [0] * 10 + [1] * 10 + [2] * 10 + [1] * 80


def test_an_expired_decision_or_stale_tracks_bring_the_neutral_picture():
    fixed = experiment(Condition(**PATCH, seconds=9, fish=2))
    messages = list(run_loop(experiment(Condition(**PATCH, seconds=3, fish=2))))
    for frozen in (None, Tracks, Decision):
        stage, visible = ShowingStage(fixed, true_calibration(), {}), []
        for frame in range(60):
            tracks, decision = (
                of_kind(k, messages)[min(frame, 30) if k is frozen else frame] for k in (Tracks, Decision)
            )
            visible.append(stage.step(frame / 20, frame * 50_000_000, tracks, decision).field.visible)
        assert visible[30] and visible[45] == (frozen is None)


def test_a_yoked_control_shows_the_other_sessions_pictures_to_other_fish(tmp_path):
    first = simulate(experiment(Condition(**PATCH, seconds=4, fish=1)), tmp_path / "first")
    yoked = Condition(label="y", seconds=4, pattern="patch", yoked_to=str(first.folder), yoked_condition="p")
    second = simulate(experiment(yoked, seed=1), tmp_path / "second")
    for shown, replayed in zip(first.messages(Stimulus), second.messages(Stimulus), strict=True):
        assert (*replayed.field.centre, *replayed.field.shift) == pytest.approx(
            (*shown.field.centre, *shown.field.shift)
        )
    assert not np.allclose(first.columns(Truth)["positions"], second.columns(Truth)["positions"], atol=1)
    with pytest.raises(UserError, match=r"only 4\.0 s"):
        next(run_loop(experiment(Condition(label="p", seconds=9, yoked_to=str(first.folder)))))


def test_a_users_policy_may_fail_and_verify_reproduces_it(shoalrig, tmp_path):
    (file := tmp_path / "stimulus.py").write_text(WANDERING)  # even under the name of one of our packages
    session = simulate(experiment(Condition(**PATCH, seconds=4, policy=f"{file}:Wandering")), tmp_path / "s")
    (session.folder / "policy-1.py").write_text(WANDERING)
    visible = [stimulus.field.visible for stimulus in session.messages(Stimulus)]
    assert visible[15] and not visible[35] and visible[50]
    assert session.columns(Tracks)["positions"].min() > 0
    assert "Decisions: all 80 equal" in shoalrig("verify", session.folder).stdout

    file.write_text("raise SystemExit('this must not run')")
    assert "Decisions: NOT checked" in shoalrig("verify", session.folder).stdout
    database = sqlite3.connect(session.folder / "recording.sqlite", isolation_level=None)
    database.execute("UPDATE decisions SET target = (target + 1) % 5 WHERE frame = 7")
    database.execute("UPDATE network SET s_att = s_att * 1.001 WHERE frame = 60")
    database.close()
    report = shoalrig("verify", session.folder, "--trust-policy", status=1).stdout
    assert "1 of 80 DIFFER, first s_att at frame 60" in report and "first target at frame 7" in report


def test_verify_finds_a_policy_or_an_estimator_that_started_afresh_for_no_reason(
    monkeypatch, shoalrig, tmp_path
):
    def lapse(stage):
        def step(self, message, *rest, original=stage.step):
            if message.frame == 30:
                self.forget()
            return original(self, message, *rest)

        monkeypatch.setattr(stage, "step", step)

    lapse(EstimationStage), lapse(DecidingStage)
    session = simulate(experiment(Condition(**PATCH, seconds=2, policy="random")), tmp_path / "s")
    report = shoalrig("verify", session.folder, status=1).stdout
    assert "first reset at frame 30" in report and "first fresh at frame 30" in report
