"""Fetches the stimulus that a yoked control plays back."""

from calibration import Calibration
from rig.bus.messages import Stimulus
from rig.errors import UserError
from rig.session.reader import open_session
from stimulus.playback import Playback
from stimulus.protocol import Condition, Protocol

SHORTFALL_S = 0.25  # a recording starts and ends on a flip, so it is always a little short


def load_playbacks(protocol: Protocol, calibration: Calibration) -> dict[str, Playback]:
    """By the label of the condition that plays each one."""
    return {c.label: _playback(c, calibration) for c in protocol.conditions if c.yoked_to}


def _playback(condition: Condition, calibration: Calibration) -> Playback:
    """What that session showed under the label, with any pauses closed up and any repeats end to end."""
    assert condition.yoked_to
    session, label = open_session(condition.yoked_to), condition.yoked_condition or condition.label
    if (session.manifest.calibration.arena, session.manifest.calibration.unit) != (calibration.arena, "cm"):
        raise UserError(f"{session.folder} was recorded in a tank of another shape or size.")
    spans, shown = session.spans(), session.columns(Stimulus, "time_s", "step", "field")
    times, fields, played_s = [], [], 0.0
    for span in (span for span in spans if span.condition == label):
        rows = shown["step"] == span.step
        times += (shown["time_s"][rows] - span.start_s + played_s).tolist()
        fields += shown["field"][rows].tolist()
        played_s += span.end_s - span.start_s
    if not times:
        labels = ", ".join(dict.fromkeys(span.condition for span in spans)) or "none"
        raise UserError(
            f"{session.folder} has no condition {label!r}. Set yoked_condition to one of: {labels}."
        )
    if played_s < condition.seconds - SHORTFALL_S:
        raise UserError(
            f"{session.folder} shows {label!r} for only {played_s:.1f} s, but {condition.label!r} lasts "
            f"{condition.seconds:g} s."
        )
    return Playback(times, fields)
