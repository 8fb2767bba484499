import pytest

import rig
from rig.experiment.model import Experiment, Subjects, VirtualCamera
from rig.virtual.simulation import simulate
from stimulus.protocol import Condition, Protocol

HOSTILE = "<b>=1+1"
FORMULA = "=1+1 $x^$"


@pytest.fixture(scope="session")
def quick():
    """Few surrogates, which keeps a test short."""
    return {
        "surrogates": 19,
        "speeds.surrogates": 19,
        "speeds.robustness_refits": 3,
        "speeds.other_steps_s": (),
    }


@pytest.fixture(scope="session")
def make_session():
    def make(folder, conditions, fish=5, seed=0, group=None, leader_pull=1, **protocol):
        experiment = Experiment(
            fish=fish,
            subjects=Subjects(group=group),
            camera=VirtualCamera(fps=20, seed=seed, leader_pull=leader_pull),
            protocol=Protocol(conditions=tuple(conditions), **protocol),
        )
        return simulate(experiment, folder)

    return make


@pytest.fixture(scope="session")
def trials(tmp_path_factory, make_session):
    """Four groups, each with a control and fast dots in alternating order, under labels meant to do harm."""
    folder = tmp_path_factory.mktemp("trials")
    conditions = [
        Condition(label=FORMULA, seconds=24, speed_deg_s=68.64),
        Condition(label=HOSTILE, seconds=24, pattern="blank"),
    ]
    for k in range(4):
        order = {"order": "latin_square", "first_row": k, "acclimation_s": 1, "rest_s": 1}
        make_session(folder / f"trial{k + 8}", conditions, seed=k, group=f"@group{k}", **order)
    return folder


@pytest.fixture(scope="session")
def study(trials, quick):

    return rig.analyze(trials, quick, workers=1)
