"""Finds the messages that other messages name."""

from typing import Generic

from rig.errors import UserError
from rig.session.reader import M, Session


class Cursor(Generic[M]):
    """Moves forward through a topic, so that memory doesn't grow with the session."""

    def __init__(self, session: Session, kind: type[M]) -> None:
        self._messages, self._topic = session.messages(kind), kind.topic
        self._current = next(self._messages, None)

    def seek(self, seq: int) -> M:
        while self._current and self._current.seq < seq:
            self._current = next(self._messages, None)
        if not self._current or self._current.seq != seq:
            raise UserError(f"A network names {self._topic} message {seq}, which the recording lacks.")
        return self._current
