"""Opens the footage that a user names, and checks that it can be played."""

from pathlib import Path

from rig import limits
from rig.errors import UserError
from rig.experiment.model import FileCamera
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
