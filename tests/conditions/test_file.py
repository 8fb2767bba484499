import csv
import math
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from calibration import Calibration
from rig.conditions.file import conditions_text, read_conditions, schedule_of
from rig.conditions.timeline import Timeline
from rig.errors import UserError
from rig.experiment.model import Experiment
from rig.session.reader import open_session
from rig.virtual.simulation import simulate
from stimulus.protocol import Protocol, paper_conditions
from stimulus.schedule import Step

TANK = Calibration.overhead((1000, 800), px_per_cm=20)
HEADER = "label,start_s,end_s,rotation_deg_s,centre_x_px,centre_y_px\n"
STEPS = [Step("C", 0, 40.5, (25, 20), False, 0, False), Step("S", 45, 80, (25, 20), False, 17.16, True)]


def read(folder, text, calibration=TANK):
    (folder / "typed.csv").write_text(text, "utf-8")
    return read_conditions(folder / "typed.csv", calibration)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "C,0,40.5,0,500,400\nS,45,80,-17.16,500,400\n",
        HEADER + "S,45,80,−17.16,500,400\n,,,,,\nC,0,40.5,none,,\n",
        'label,start,end,rotation,centre\nC,0,40.5,,\nS,45,80,-17.16,"(500, 400)"\n',
        "Day 2\n\nCondition;Start (s);End (s);Speed (°/s);Center X (cm);Center Y (cm)\n"
        "C;0;40,5;0;;\nS;45;80;-17,16;25;20",
        "label,start,end,rotation,speed,centre\nC,0,40.5,,,\nS,45,80,Counter-clockwise,17.16,500 400\n",
    ],
    ids=range(5),
)
def test_one_protocol_in_many_spellings(tmp_path, text):
    assert read(tmp_path, text) == STEPS


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (HEADER + "a,0,10,5,1,1\nb,9,20,5,1,1", "line 3.*before the end of the row in line 2"),
        (HEADER + "a,10,10,5,1,1", "later than the start"),
        (HEADER + ",0,10,5,1,1", "needs a label"),
        (HEADER + "a,0:30,10,5,1,1", "'0:30' is not a plain number"),
        (HEADER + "a,0,10,left,1,1", "'left'"),
        (HEADER + "a,0,10,NaN,1,1", "must be degrees a second"),
        (HEADER + "a,0,10,5,,", "must give the centre"),
        (HEADER + "a,1,10,5,1,1\nTotal,11,20,5,1,1", "row of totals"),
        ("label,start,end\na,0,10", "no column rotation_deg_s"),
        ("label,start_frame,end_frame,rotation\na,0,10,0", "no column start_s"),
        ("label,start,end,rotation_rad_s\na,0,10,1", "no column rotation_deg_s"),
        ("label,start,end,rotation,centre\na,0,10,5,25 20", "in pixels or in cm"),
        ("label,start,end,direction,speed,centre\na,0,10,cw,-5,500 400", "negative speed"),
    ],
    ids=lambda value: value[-24:],
)
def test_doubtful_files_are_refused(tmp_path, text, complaint):
    with pytest.raises(UserError, match=complaint):
        read(tmp_path, text)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    label=st.text("a=+-@'\",;<b> é1", min_size=1).map(str.strip).filter(bool),
    speed=st.integers(0, 700),
    clockwise=st.booleans(),
)
def test_written_files_read_back(tmp_path_factory, label, speed, clockwise):
    steps = [Step(label, 0.25, 3, (12.5, 7), clockwise, speed / 8, True)]
    text = conditions_text(steps, TANK)
    assert next(csv.DictReader(text.splitlines()))["label"][0] not in "=+-@"
    assert read(tmp_path_factory.getbasetemp(), text) == steps


def test_gaps_are_blank_rests():
    schedule = schedule_of(STEPS)
    shown = [schedule.at(time_s) for time_s in (0, 42, 45, 80, 1e4)]
    assert [(schedule.steps[k].label, field.visible) for k, field in shown] == [
        ("C", False), ("rest", False), ("S", True), ("rest", False), ("rest", False)
    ]  # fmt: skip


def test_an_edited_file_outranks_the_recording(tmp_path):
    protocol = Protocol(conditions=paper_conditions(1.0)[:2], acclimation_s=0.5, rest_s=0.5)
    session = simulate(Experiment(fish=2, protocol=protocol), tmp_path / "trial")
    positions = session.trajectories().positions
    recorded = Timeline(session)
    assert recorded.source == "recording"
    assert [(p.label, p.frames, p.shown, p.rotation_deg_s) for p in recorded.periods] == [
        ("C", slice(30, 90), False, 0), ("S1", slice(120, 180), True, 17.16)
    ]  # fmt: skip
    tangent = (positions - 20) @ (1j, -1)
    assert_allclose(recorded.directions(positions) @ (1, 1j), tangent / np.abs(tangent))

    shutil.copytree(session.folder, tmp_path / "edited")
    (tmp_path / "edited/conditions.csv").write_text(
        "label,start,end,rotation,centre_cm\nback,1,9,ccw,20 20\n"
    )
    edited = Timeline(open_session(tmp_path / "edited"))
    (period,) = edited.periods
    assert (edited.source, period.label, period.frames, period.end_s) == ("file", "back", slice(60, 180), 3)
    assert period.shown and math.isnan(period.rotation_deg_s)
    assert_allclose(edited.directions(positions), -recorded.directions(positions))
