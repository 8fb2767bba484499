"""From an experiment to the checked plan of one trial."""

from pathlib import Path

from rig.experiment.model import Experiment
from rig.processes.plan import Plan
from rig.virtual.optics import true_calibration
from stimulus.protocol import Protocol, paper_conditions


def plan_demo(seconds: float, headless: bool, folder: Path) -> Plan:
    experiment = Experiment(fish=5, protocol=Protocol(conditions=paper_conditions(seconds / 4)))
    return Plan(experiment, true_calibration(), 60.0, folder, headless)
