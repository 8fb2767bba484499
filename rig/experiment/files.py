"""Reads calibrations, and says what is wrong with them."""

from pathlib import Path

import msgspec

from calibration import Calibration
from calibration.soundness import find_flaw
from rig.errors import UserError
from rig.limits import LONGEST_SIDE_PX, SETTINGS_MB, require_small


def load_calibration(file: Path, camera_size: tuple[int, int] | None) -> Calibration:
    try:
        require_small(file, SETTINGS_MB)
        calibration = msgspec.json.decode(file.read_text("utf-8-sig"), type=Calibration)
    except OSError as error:
        raise UserError(f"The calibration {file} can't be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"{file} is no calibration: {error}.") from None
    if max(*calibration.camera_size, *calibration.projector_size or ()) > LONGEST_SIDE_PX:
        raise UserError(f"{file} is for pictures beyond the limit of {LONGEST_SIDE_PX} pixels a side.")
    if flaw := find_flaw(calibration):
        raise UserError(f"{file} can't be right: {flaw}. Calibrate again.")
    if camera_size:
        calibration.require_size(camera_size[::-1])
    return calibration
