"""Which calibration an experiment runs with."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from calibration import Calibration
from calibration.homography import as_homography
from rig.errors import UserError
from rig.experiment.files import load_calibration
from rig.experiment.model import Experiment, VirtualCamera
from rig.virtual.optics import true_calibration

CALIBRATION = "calibration.json"  # beside the experiment file
WINDOW_PX = 720


def calibration_for(experiment: Experiment, experiment_file: Path) -> Calibration:
    """The virtual tank needs no calibrating, but takes one if it has been made."""
    file, virtual = experiment_file.with_name(CALIBRATION), isinstance(experiment.camera, VirtualCamera)
    again = f"Run `shoalrig calibrate {experiment_file}`."
    if file.exists():
        size = true_calibration().camera_size if virtual else getattr(experiment.camera, "size_px", None)
        calibration = load_calibration(file, size)
    elif virtual:
        calibration = true_calibration()
    else:
        raise UserError(f"There is no {file}. {again}")
    if calibration.unit != "cm" or calibration.arena != experiment.tank.arena():
        advice = again if file.exists() else "The virtual tank is a square of 40 cm."
        raise UserError(f"The calibration is for a tank of another shape or size than [tank] gives. {advice}")
    if calibration.projector_size:
        return calibration
    if experiment.projector.display is not None:
        raise UserError(f"{file} was made without a projector. {again}")
    scale = WINDOW_PX / max(calibration.arena.size)
    window = as_homography(np.diag([scale, scale, 1]))
    return replace(calibration, projector_size=(WINDOW_PX, WINDOW_PX), projector_homography=window)
