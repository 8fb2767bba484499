"""The two ways in which a command ends badly. The command line shows the message, with no traceback."""

from calibration.errors import CalibrationError
from stimulus import ScreenError
from tracker import TrackerError


class UserError(Exception):
    """The user can fix this. Exit status 2."""


class RigFailure(Exception):
    """A process of the rig broke down. Exit status 1."""


MISTAKES = (UserError, CalibrationError, ScreenError, TrackerError)  # the packages below rig have their own
