import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from estimator.network import fit_network
from rig.bus.messages import Network
from rig.conditions.timeline import Timeline
from rig.errors import UserError
from rig.importing.trials import Roster, Trial, group_trials
from rig.session.reader import open_session
from rig.stages.estimation import EstimationStage

HEADER = "label,start_s,end_s,rotation_deg_s,centre_x_px,centre_y_px\n"


def riders(first_frame=0):
    """Six seconds of three fish that only ride dots, clockwise about (500, 400)."""
    frames = np.arange(150)
    z = 500 + 400j + np.array([150, 250j, -350]) * np.exp(1j * np.radians(30) * frames[:, None] / 25)
    rows = (f"{k + first_frame},{fish},{p.real},{p.imag}\n" for k in frames for fish, p in enumerate(z[k]))
    return "frame,fish,x,y\n" + "".join(rows)


def test_the_recorded_network_is_the_batch_fit_of_each_condition(imported):
    session = imported(
        riders(), fps=25, px_per_cm=20, conditions=HEADER + "with,0,2.5,30,500,400\nagainst,3,6,-30,500,400"
    )
    positions, recorded = session.trajectories().positions, session.columns(Network)
    periods, directions = Timeline(session).periods, Timeline(session).directions(positions)
    assert np.flatnonzero(recorded["reset"]).tolist() == [0, 63, 75]
    for period in periods:
        fitted = fit_network(positions[period.frames], 25, directions[period.frames])
        assert_allclose(recorded["weights"][period.frames], fitted.weights, atol=1e-6)
    assert recorded["s_stim"][60] > 10 * recorded["s_att"][60] and recorded["s_stim"][149] == 0


def test_conditions_go_by_the_files_own_clock(imported):
    session = imported(riders(first_frame=2500), fps=25, conditions=HEADER + "S,102,104,30,500,400")
    (period,) = Timeline(session).periods
    assert (period.start_s, period.end_s, period.frames) == (2, 4, slice(50, 100))
    with pytest.raises(UserError, match="the recording from 100 to 106 s"):
        imported(riders(first_frame=2500), fps=25, conditions=HEADER + "S,2,4,30,500,400")


def test_conditions_without_rotation_have_no_stimulus(imported):
    session = imported(riders(), fps=25, conditions=HEADER + "before,0,3,,,\nafter,3,6,0,,")
    found = Timeline(session)
    assert [period.label for period in found.periods] == ["before", "after"]
    assert found.directions(session.trajectories().positions) is None
    assert np.isnan(session.columns(Network, "s_stim")["s_stim"]).all()


def test_an_interrupted_import_leaves_nothing(imported, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(EstimationStage, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        imported(riders(), fps=25)
    assert [path.suffix for path in tmp_path.iterdir()] == [".csv"]


@pytest.mark.parametrize(
    ("files", "trials"),
    [
        (["a.txt", "b.txt", "a.txt"], {"a": ["a.txt"], "b": ["b.txt"]}),
        (
            ["v_fish10.npz", "v_fish2.npz", "w_id0.npz"],
            {"v": ["v_fish2.npz", "v_fish10.npz"], "w": ["w_id0.npz"]},
        ),
        (
            ["zebrafish1.csv", "zebrafish2.csv"],
            {"zebrafish1": ["zebrafish1.csv"], "zebrafish2": ["zebrafish2.csv"]},
        ),
        (["mon/out/t.h5", "tue/out/t.h5"], {"mon-t": ["mon/out/t.h5"], "tue-t": ["tue/out/t.h5"]}),
    ],
)
def test_files_group_into_trials(files, trials):
    found = group_trials([Path(file) for file in files])
    assert {trial.name: [file.as_posix() for file in trial.files] for trial in found} == trials


def test_a_roster_finds_rows_and_refuses_doubt(tmp_path):
    file = tmp_path / "subjects.csv"
    file.write_text("Study 1\nTrial;File;Group\n1.0;raw\\a.csv;G1\n2;B;g1 \n3;x/c.csv;G2\n4;c.csv;G3\n")
    roster = Roster(file)

    def subjects(path):
        found = roster.details(Trial(Path(path).stem, [tmp_path / path])).subjects
        return found.group, found.trial

    assert [subjects(path) for path in ("raw/a.csv", "raw/b.csv", "x/c.csv")] == [
        ("G1", "1"),
        ("G1", "2"),
        ("G2", "3"),
    ]
    with pytest.raises(UserError, match="no row for"):
        subjects("other/a.csv")
    with pytest.raises(UserError, match="lines 5 and 6"):
        subjects("moved/x/c.csv")


def test_many_trials_from_the_command_line_and_one_is_bad(shoalrig, tmp_path):
    for name, text in (("a", riders()), ("bad", "frame,x,y\n0,oops,1\n"), ("c", riders())):
        (tmp_path / f"{name}.csv").write_text(text)
    (tmp_path / "dots.csv").write_text(HEADER + "S,0,6,30,500,400")
    (tmp_path / "who.csv").write_text("file,group,trial,conditions\na,G1,1,dots.csv\nbad,G1,2,\nc,G2,1,\n")
    arguments = [
        "import",
        "a.csv",
        "bad.csv",
        "c.csv",
        "--fps",
        "25",
        "--subjects",
        "who.csv",
        "--day",
        "Monday",
        "--out",
        "all",
    ]
    done = shoalrig(*arguments, status=2, cwd=tmp_path)
    assert "'oops'" in done.stderr and "1 of 3 trials were not imported: bad" in done.stderr
    assert sorted(path.name for path in (tmp_path / "all").iterdir()) == ["a", "c"]
    manifest = open_session(tmp_path / "all/c").manifest
    assert manifest.experiment["subjects"] == {"group": "G2", "day": "Monday", "trial": "1", "notes": ""}
    assert manifest.sources[0].sha256 == hashlib.sha256((tmp_path / "c.csv").read_bytes()).hexdigest()
    info = json.loads(shoalrig("info", tmp_path / "all/a", "--json").stdout)
    assert (info["kind"], info["complete"], info["frames"], info["conditions"]) == (
        "import",
        True,
        150,
        ["S"],
    )
    shoalrig("verify", tmp_path / "all/a")
