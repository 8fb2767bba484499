"""Reads calibrations, and says what is wrong with them."""

from pathlib import Path

import msgspec

from calibration import Calibration
from rig.errors import UserError


def load_calibration(file: Path, camera_size: tuple[int, int] | None) -> Calibration:
    try:
        calibration = msgspec.json.decode(file.read_text("utf-8-sig"), type=Calibration)
    except OSError as error:
        raise UserError(f"The calibration {file} can't be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UserError(f"{file} is no calibration: {error}.") from None
    if camera_size and calibration.camera_size != camera_size:
        sizes = *calibration.camera_size, *camera_size
        raise UserError("{} was made for pictures of {}×{} pixels, but these are {}×{}.".format(file, *sizes))
    return calibration
