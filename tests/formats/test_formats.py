"""Files as each released format wrote them. Never remake these: every later release must open them whole."""

from pathlib import Path

import numpy as np
import pytest

import rig
from rig.bus.messages import RECORDED
from rig.experiment.geometry import calibration_for
from rig.experiment.loading import load_experiment

FORMAT_1 = Path(__file__).with_name("1")


def test_a_session_of_format_1(shoalrig):
    session = rig.open_session(FORMAT_1 / "session")
    counts = {kind.topic: len(list(session.messages(kind))) for kind in RECORDED}
    assert [counts[topic] for topic in ("tracks", "network", "stimulus", "decisions")] == [40, 40, 40, 20]
    assert [span.condition for span in session.spans()] == ["S", "patch"]
    assert "Decisions: all 20 equal" in shoalrig("verify", session.folder).stdout


def test_an_experiment_and_a_calibration_of_format_1():
    experiment = load_experiment(FORMAT_1 / "experiment.toml")
    assert [condition.speed_deg_s for condition in experiment.protocol.conditions] == [0, 17.16, 34.32, 68.64]
    calibration = calibration_for(experiment, FORMAT_1 / "experiment.toml")
    assert calibration.projector_to_tank(np.array([800.0, 42.0])) == pytest.approx([0, 0], abs=0.1)
