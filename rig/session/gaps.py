"""What a session lacks, in words for whoever exports or reviews it."""

from collections.abc import Iterator

from rig.bus.messages import Network, Tracks
from rig.session.reader import Session


def gaps_in(session: Session) -> Iterator[str]:
    if why := session.why_incomplete():
        yield f"The session is incomplete. {why}"
    if not (tracked := session.count(Tracks)):
        yield "No frame was tracked."
    elif (lacking := tracked - session.count(Network)) > 0:
        yield f"No network was recorded for {lacking:,} of the {tracked:,} tracked frames."
