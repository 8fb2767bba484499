"""Whether an experiment can run, as far as that depends on its footage and its frame rate."""

from pathlib import Path

from estimator.network.settings import Timing
from rig import limits
from rig.errors import UserError
from rig.experiment.model import Experiment, FileCamera
from tracker.sources.footage import Footage, open_footage


def usable_footage(camera: FileCamera) -> tuple[Footage, tuple[int, int]]:
    """The footage, and its width and height."""
    path = Path(camera.path)
    footage = open_footage(path, camera.fps)
    if (first := next(footage.frames(), None)) is None:
        raise UserError(f"{path} holds no frame that can be read.")
    if not limits.FPS_RANGE[0] <= footage.fps <= limits.FPS_RANGE[1]:
        raise UserError(
            f"{path} claims {footage.fps:g} frames a second. Give the true rate with --fps (fps under "
            "[camera] in an experiment)."
        )
    return footage, (first.image.shape[1], first.image.shape[0])


def require_feasible(experiment: Experiment, source: str, fps: float, frames: float) -> None:
    limits.require_room(source, frames, experiment.fish)
    try:
        Timing.of(experiment.estimator, fps)
    except ValueError as error:
        raise UserError(f"{source} has too few frames a second for a network: {error}.") from None
