from importlib import resources

import msgspec
import pytest

from calibration.errors import CalibrationError
from estimator.network import NetworkSettings
from rig.errors import UserError
from rig.experiment.geometry import calibration_for
from rig.experiment.ledger import Ledger
from rig.experiment.loading import load_experiment
from rig.experiment.model import Experiment
from rig.planning.trial import plan_trial
from rig.virtual.optics import true_calibration
from stimulus.protocol import paper_conditions

TEMPLATE = resources.files("rig.experiment").joinpath("template.toml").read_text("utf-8")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "experiment.toml"


def load(file, *changes, encoding="utf-8"):
    text = TEMPLATE
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    file.write_text(text, encoding)
    return load_experiment(file)


def test_the_template_holds_the_papers_protocol_and_survives_a_session(file):
    experiment = load(file, encoding="utf-8-sig")
    assert experiment.protocol.conditions == paper_conditions() and experiment.fish == 5
    stored = msgspec.json.decode(msgspec.json.encode(experiment))
    assert msgspec.convert(stored, Experiment) == experiment


def test_every_commented_example_in_the_template_is_valid(file):
    lines = [
        line[2:] if line[:4] == "# [[" or line.split()[2:3] == ["="] else line
        for line in TEMPLATE.splitlines()
    ]
    file.write_text("\n".join(lines).replace('kind = "virtual"', 'kind = "opencv"'))
    experiment = load_experiment(file)
    assert experiment.hardware and experiment.projector.display == 1
    assert experiment.protocol.conditions[-1].policy == "leader"


def test_short_forms_and_relative_paths(file):
    extra = '[estimator]\npreset = "kawashima2023"\nlag_s = 0.2\n[tracking]\nweights = "w/a.onnx"\n[dots]'
    experiment = load(file, 'group = "A"', "group = 3\nday = 2026-05-01", "[dots]", extra)
    assert (experiment.subjects.group, experiment.subjects.day) == ("3", "2026-05-01")
    assert experiment.estimator.penalty == NetworkSettings.preset("kawashima2023").penalty
    assert (experiment.estimator.lag_s, experiment.tracking.weights) == (
        0.2,
        str(file.parent / "w" / "a.onnx"),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fish = 5", "Fish = 5", "Did you mean `fish`"),
        ("speed_deg_s = 34.32", "speed = 34.32", "protocol.conditions number 3. Did you mean `speed_deg_s`"),
        ("[dots]", "[estimator]\nwindow = 2\n[dots]", "Did you mean `window_s`"),
        ("[dots]", "[estimator]\nwindow_s = -2\n[dots]", "window_s must be"),
        ("[dots]", '[estimator]\npreset = "x"\n[dots]', "preset must be"),
        ("# device = 0", "device = 0", "Unknown key `device` in camera"),
        ('kind = "virtual"', 'kind = "webcam"', '"opencv"'),
        ("speed_deg_s = 17.16", "speed_deg_s = 17,16", "isn't valid TOML"),
        ("speed_deg_s = 17.16", "speed_deg_s = nan", "number 2, speed_deg_s"),
        ("seconds = 40", 'seconds = "40 s"', "number 1, seconds: Expected `float`"),
        ("seconds = 40", "seconds = 86400", "at most 24 hours"),
        ('label = "S1"', 'label = "C"', "two conditions are called 'C'"),
        ('label = "S1"', 'label = "Rest"', "reserved"),
        ('pattern = "blank"', 'pattern = "patch"\nfish = 6\ngoal_cm = [1, 1]', "no fish 6"),
        ('pattern = "blank"', 'pattern = "patch"\nfish = 1\ngoal_cm = [-9, 1]', "outside the tank"),
        ('pattern = "blank"', 'pattern = "patch"\npolicy = "leader"', "needs goal_cm"),
        ('pattern = "blank"', 'policy = "best"', "'best' is no policy"),
        ("size_cm = 40", "size_cm = [40, 30]", "rectangle"),
        ("format = 1", "format = 2", "format"),
    ],
)
def test_a_mistake_is_named(file, old, new, message):
    with pytest.raises(UserError) as error:
        load(file, old, new)
    assert message in str(error.value)


def test_the_square_carries_on_only_with_completed_trials_of_the_same_kind(file, tmp_path):
    experiment, orders = load(file), []
    for _ in range(4):
        Ledger(file, rehearsal=False).next_trial(experiment)  # started, but never completed
        Ledger(file, rehearsal=True).add(experiment, tmp_path)
        trial = Ledger(file, rehearsal=False).next_trial(experiment)
        Ledger(file, rehearsal=False).add(trial, tmp_path)
        orders.append([condition.label for condition in trial.protocol.sequence()])
    assert all(sorted(place) == ["C", "S1", "S2", "S3"] for place in zip(*orders, strict=True))
    assert (trial.subjects.trial, trial.camera.seed, trial.protocol.seed) == ("4", 3, 3)


def test_hardware_needs_a_fitting_calibration_and_a_display(file, tmp_path):
    hardware = 'kind = "virtual"', 'kind = "opencv"'
    with pytest.raises(UserError, match="shoalrig calibrate"):
        calibration_for(load(file, *hardware), file)
    (tmp_path / "calibration.json").write_bytes(msgspec.json.encode(true_calibration()))
    with pytest.raises(CalibrationError, match="1920×1080 pixels, but the calibration was made for 1008×992"):
        calibration_for(load(file, *hardware, "# size_px", "size_px"), file)
    with pytest.raises(UserError, match="another shape or size"):
        calibration_for(load(file, *hardware, "size_cm = 40", "size_cm = 50"), file)
    with pytest.raises(UserError, match="fish would see nothing"):
        plan_trial(load(file, *hardware), true_calibration(), tmp_path / "s", headless=False)
