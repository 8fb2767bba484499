"""From an experiment to the checked plan of one trial."""

from pathlib import Path

from calibration import Calibration
from rig.errors import UserError
from rig.experiment.model import Experiment, FileCamera
from rig.experiment.yoking import load_playbacks
from rig.limits import SETTINGS_MB, require_small
from rig.planning.feasibility import require_feasible
from rig.planning.plan import Plan
from rig.session.manifest import policy_copy


def plan_trial(experiment: Experiment, calibration: Calibration, folder: Path, headless: bool) -> Plan:
    camera, protocol = experiment.camera, experiment.protocol
    assert protocol
    if experiment.hardware and experiment.projector.display is None and not headless:
        raise UserError(
            "The experiment names a real camera but no display, so the fish would see nothing. Set `display` "
            "under [projector], or rehearse with --headless."
        )
    footage = None
    if isinstance(camera, FileCamera):
        from rig.planning.footage import usable_footage  # late, as it loads FFmpeg

        footage, _ = usable_footage(camera)
    fps = footage.fps if footage else camera.fps
    assert fps
    frames = round(protocol.schedule(calibration.arena.centre).end_s * fps)
    require_feasible(experiment, "The protocol", fps, frames)
    policies = {
        policy_copy(number): _read_policy(condition.own_policy[0])
        for number, condition in enumerate(protocol.conditions)
        if condition.own_policy
    }
    return Plan(
        experiment,
        calibration,
        fps,
        folder,
        headless,
        frames=frames,
        footage=tuple(footage.files) if footage else (),
        extra_files=policies,
        playbacks=load_playbacks(protocol, calibration),
    )


def _read_policy(file: Path) -> str:
    try:
        require_small(file, SETTINGS_MB)
        return file.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UserError(f"The policy {file} can't be read: {error}.") from None
