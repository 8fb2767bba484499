"""From footage and its options to a checked plan."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

from calibration import Calibration
from rig.conditions.file import CONDITIONS, conditions_text, read_conditions, require_overlap, schedule_of
from rig.conditions.footage import measure_conditions, shows_dots
from rig.errors import UserError
from rig.experiment.files import load_calibration
from rig.experiment.model import Experiment, FileCamera
from rig.planning.feasibility import require_feasible
from rig.planning.footage import usable_footage
from rig.planning.plan import Plan
from stimulus.schedule import Step
from tracker.sources import Frame
from tracker.sources.footage import Footage

Progress = Callable[[Iterable[Frame], int | None], Iterable[Frame]]  # given the frames and their number


def plan_replay(
    experiment: Experiment,
    folder: Path,
    px_per_cm: float | None = None,
    arena_px: tuple[float, float, float, float] | None = None,
    calibration_file: Path | None = None,
    conditions_file: Path | None = None,
    progress: Progress = lambda frames, _: frames,
) -> Plan:
    """Without a conditions file, the footage's dots are measured, and `progress` wraps that pass over it."""
    assert isinstance(experiment.camera, FileCamera)
    footage, (width, height) = usable_footage(experiment.camera)
    require_feasible(experiment, experiment.camera.path, footage.fps, footage.length or 0)

    if calibration_file and (px_per_cm or arena_px):
        raise UserError("A calibration holds the scale and the arena, so leave out --px-per-cm and --arena.")
    if arena_px and (arena_px[0] >= width or arena_px[1] >= height or min(arena_px[2:]) <= 0):
        raise UserError(f"The arena lies outside the picture, which is {width}×{height} pixels.")
    if calibration_file:
        calibration = load_calibration(calibration_file, (width, height))
    else:
        calibration = Calibration.overhead((width, height), px_per_cm, arena_px)
    steps = _conditions(footage, calibration, conditions_file, progress)
    return Plan(
        experiment,
        calibration,
        footage.fps,
        folder,
        frames=footage.length,
        footage=tuple(footage.files),
        schedule=schedule_of(steps),
        extra_files={CONDITIONS: conditions_text(steps, calibration)} if steps else {},
    )


def _conditions(
    footage: Footage, calibration: Calibration, file: Path | None, progress: Progress
) -> list[Step]:
    if file:
        steps = read_conditions(file, calibration)
        require_overlap(steps, file, 0.0, footage.length / footage.fps if footage.length else math.inf)
        return steps
    if not shows_dots(footage, calibration):
        return []
    return measure_conditions(progress(footage.frames(), footage.length), footage.fps, calibration)
