"""Whether an experiment can run, as far as that depends on its frame rate and its length."""

from estimator.network.settings import Timing
from rig import limits
from rig.errors import UserError
from rig.experiment.model import Experiment


def require_feasible(experiment: Experiment, source: str, fps: float, frames: float) -> None:
    limits.require_room(source, frames, experiment.fish)
    try:
        Timing.of(experiment.estimator, fps)
    except ValueError as error:
        raise UserError(f"{source} has too few frames a second for a network: {error}.") from None
