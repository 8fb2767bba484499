"""From footage and its options to a checked plan."""

from pathlib import Path

from calibration import Calibration
from rig import limits
from rig.errors import UserError
from rig.experiment.files import load_calibration
from rig.experiment.model import Experiment, FileCamera
from rig.processes.plan import Plan
from tracker.sources import SourceError
from tracker.sources.footage import open_footage


def plan_replay(
    experiment: Experiment,
    folder: Path,
    px_per_cm: float | None = None,
    arena_px: tuple[float, float, float, float] | None = None,
    calibration_file: Path | None = None,
) -> tuple[Plan, int | None]:
    """The plan, and how many frames the footage says that it has."""
    assert isinstance(experiment.camera, FileCamera)
    path = Path(experiment.camera.path)
    try:
        footage = open_footage(path, experiment.camera.fps)
        first = next(footage.frames(), None)
    except SourceError as error:
        raise UserError(str(error)) from None
    if first is None:
        raise UserError(f"{path} holds no frame that can be read.")
    height, width = first.image.shape
    if max(width, height) > limits.LONGEST_SIDE_PX:
        raise UserError(
            f"{path} is {width}×{height} pixels, and the limit is {limits.LONGEST_SIDE_PX} a side."
        )
    if not limits.FPS_RANGE[0] <= footage.fps <= limits.FPS_RANGE[1]:
        raise UserError(f"{path} claims {footage.fps:g} frames a second. Give the true rate with --fps.")

    if calibration_file and (px_per_cm or arena_px):
        raise UserError("A calibration holds the scale and the arena, so leave out --px-per-cm and --arena.")
    if arena_px and (arena_px[0] >= width or arena_px[1] >= height or min(arena_px[2:]) <= 0):
        raise UserError(f"The arena lies outside the picture, which is {width}×{height} pixels.")
    if calibration_file:
        calibration = load_calibration(calibration_file, (width, height))
    else:
        calibration = Calibration.overhead((width, height), px_per_cm, arena_px)
    return Plan(experiment, calibration, footage.fps, folder, footage=tuple(footage.files)), footage.length
