"""The error that fitting raises."""


class CalibrationError(Exception):
    """The rig can't be calibrated as it stands. The message tells the user what to change."""
