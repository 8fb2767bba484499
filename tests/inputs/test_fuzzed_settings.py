"""The files that people type or edit."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import cv2
import msgspec
import numpy as np
import pytest

from calibration import Arena, Calibration, Lens
from calibration.homography import as_homography
from calibration.soundness import find_flaw
from rig.conditions.file import conditions_text, read_conditions, schedule_of
from rig.corrections import log
from rig.errors import UserError
from rig.experiment.files import load_calibration
from rig.experiment.ledger import Ledger
from rig.experiment.loading import load_experiment
from rig.experiment.model import Experiment
from rig.importing.trials import Roster, Trial
from rig.planning.trial import plan_trial

FORMATS = Path(__file__).parents[1] / "formats" / "1"
VIEW = Calibration.overhead((1000, 1000), 25)
EXPERIMENT = """fish = 5
subjects = {group = "A", day = 2026-01-01}
camera = {kind = "virtual", fps = 60, seed = 1}
tank = {shape = "rectangle", size_cm = [40, 30], outline_px = [[1, 2]], chessboard = "photos"}
tracking = {weights = "own.onnx"}
estimator = {preset = "default", window_s = 1, jump_factor = inf}
dots = {rings_cm = [5, 9], seed = 1}
[protocol]
order = "latin_square"
repeats = 2
first_row = 1
seed = 1
conditions = [
  {label = "S", seconds = 4, speed_deg_s = 17, ramp_s = 1, centre_cm = [20, 15]},
  {label = "P", seconds = 4, pattern = "patch", policy = "leader", goal_cm = [5, 5]},
]
"""


def test_an_experiment_that_is_accepted_can_be_stored_and_read_back(fuzz, tmp_path):
    def read(file):
        experiment = load_experiment(file)
        plan_trial(experiment, VIEW, tmp_path / "session", headless=True)
        assert msgspec.convert(json.loads(msgspec.json.encode(experiment)), Experiment) == experiment
        assert np.isfinite(experiment.protocol.schedule((0, 0)).at(3.0)[1].direction(np.ones((1, 2)))).all()

    (tmp_path / "e.toml").write_text(EXPERIMENT)
    fuzz(tmp_path / "e.toml", read, 200)


def test_a_calibration_that_is_accepted_maps_both_ways(fuzz, tmp_path):
    def read(file):
        calibration = load_calibration(file, None)
        wall = calibration.arena.outline()
        assert np.isfinite([calibration.tank_to_camera(wall), calibration.tank_to_projector(wall)]).all()
        assert min(calibration.camera_size) > 0

    fuzz(Path(shutil.copy(FORMATS / "calibration.json", tmp_path)), read, 400)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"camera_size": [0, 992]}, "at least 1 pixel"),
        ({"projector_size": [960, -720]}, "at least 1 pixel"),
        ({"projector_size": [30_000, 30_000]}, "limit of 8192"),
        ({"camera_homography": [[1, 2, 3], [2, 4, 6], [0, 0, 1]]}, "must have an inverse"),
        ({"camera_homography": [[float("nan"), 0, 0], [0, 1, 0], [0, 0, 1]]}, "is no calibration"),
        ({"projector_homography": [[1, 2, 3], [2, 4 + 1e-9, 6], [0, 0, 1]]}, "a mere line or point"),
        ({"projector_homography": [[9, 0, 0], [0, 9, 0], [-0.1, 0, 1]]}, "behind the projector"),
        ({"projector_homography": [[9, 0, 5000], [0, 9, 0], [0, 0, 1]]}, "outside the projector's picture"),
        ({"arena": {"left": 0, "top": 0, "right": 0, "bottom": 40}}, "top-left corner"),
        ({"arena": {"left": -1e308, "top": 0, "right": 1e308, "bottom": 40}}, "must be finite"),
        ({"lens": {"focal_px": [0, 0], "centre_px": [500, 500], "distortion": [0] * 5}}, "focal length"),
        (
            {"lens": {"focal_px": [900, 900], "centre_px": [500, 500], "distortion": [-54, 0, 0, 0, 0]}},
            "distortion",
        ),
    ],
)
def test_a_well_formed_calibration_that_is_nonsense_is_refused(tmp_path, change, message):
    (tmp_path / "c.json").write_text(
        json.dumps(json.loads((FORMATS / "calibration.json").read_text()) | change)
    )
    with pytest.raises(UserError, match=message):
        load_calibration(tmp_path / "c.json", None)


@pytest.mark.parametrize(
    "text",
    [
        'label,start_s,end_s,rotation_deg_s,centre_x_px,centre_y_px\nC,0,4,0,,\n"1,5",5,9,17,500,500\nT,9,12,-3,9,9\n',
        "name;start;end;direction;speed;centre\nC;0;4;none;0;\nS;5;9;cw;17;500 500\nT;9;12;ccw;;(400, 400)\n",
    ],
    ids=["full", "brief"],
)
def test_conditions_that_are_accepted_survive_being_saved(fuzz, tmp_path, text):
    def read(file):
        steps = read_conditions(file, VIEW)
        assert all(one.start_s < one.end_s <= other.start_s for one, other in pairwise(steps))
        if schedule := schedule_of(steps):
            assert np.isfinite(schedule.at(6.0)[1].direction(np.ones((1, 2)))).all()
        (tmp_path / "saved.csv").write_text(conditions_text(steps, VIEW), "utf-8")
        try:
            again = read_conditions(tmp_path / "saved.csv", VIEW)
        except UserError as error:
            raise AssertionError(error) from None
        assert [(s.label, s.visible) for s in again] == [(s.label, s.visible) for s in steps]

    (tmp_path / "c.csv").write_text(text)
    fuzz(tmp_path / "c.csv", read, 60)


def test_a_subjects_table_never_gives_another_files_row(fuzz, tmp_path):
    def read(file):
        subjects, conditions = Roster(file).details(Trial("a", [tmp_path / "raw" / "a.txt"]))
        if conditions:
            with pytest.raises(UserError):
                read_conditions(conditions, VIEW)
        assert subjects.group != "B" or b"a.txt,B" in file.read_bytes()

    (tmp_path / "s.csv").write_text("file,group,day,conditions\nraw/a.txt,A,1,c.csv\nb.txt,B,2,\n")
    fuzz(tmp_path / "s.csv", read, 100)


def test_a_ledger_counts_each_of_its_lines_or_names_the_faulty_one(fuzz, tmp_path):
    experiment, ledger = load_experiment(FORMATS / "experiment.toml"), Ledger(tmp_path / "e.toml", False)
    for name in "abc":
        ledger.add(experiment, tmp_path / name)

    def read(file):
        trial = ledger.next_trial(experiment).subjects.trial
        real = [not json.loads(line)["rehearsal"] for line in file.read_bytes().splitlines() if line.strip()]
        assert trial == str(sum(real) + 1)

    fuzz(file := tmp_path / "e.trials.jsonl", read, 200)
    file.write_text('\n{"session": "cut of')
    with pytest.raises(UserError, match="Line 2 of"):
        ledger.next_trial(experiment)


def test_corrections_that_are_accepted_name_fish_that_exist(fuzz, tmp_path):
    for action in (log.Swap(1, 2, 5), log.Move(3, 4, 9.5, 8), log.Undo(), log.Exclude(None, 2, 7)):
        log.append(tmp_path, action, "live")

    def read(_):
        for correction in log.read_log(tmp_path, 3).corrections:
            assert correction.fish in (None, 1, 2, 3) and getattr(correction, "other", 1) in (1, 2, 3)
            assert correction.frame >= 0

    fuzz(tmp_path / log.LOG, read, 200)


def test_no_rig_that_could_exist_is_called_nonsense():
    """Wide lenses, keystones, mirrors, and tanks that are small, long, or partly out of view."""
    rng, arena = np.random.default_rng(0), Arena(0, 0, 40, 40)
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)
    for _ in range(200):
        corners = (square + rng.uniform(-0.25, 0.25, (4, 2))) * rng.uniform([40, 40], [1100, 650]) + (
            960,
            540,
        )
        to_picture = cv2.getPerspectiveTransform(20 + 20 * square, corners.astype(np.float32))
        k1 = rng.uniform(-0.35, 0.1)
        calibration = Calibration(
            unit="cm",
            arena=arena,
            camera_size=(1920, 1080),
            lens=Lens((rng.uniform(900, 2500),) * 2, (960, 540), (k1, k1**2, 0.001, 0, 0)),
            camera_homography=as_homography(np.linalg.inv(to_picture) * rng.choice([-3, 1])),
            projector_size=(1920, 1080),
            projector_homography=as_homography(to_picture @ [[-1, 0, 40], [0, 1, 0], [0, 0, 1]]),
        )
        assert find_flaw(calibration) is None
