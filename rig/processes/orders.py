"""What the person running a trial can ask of the supervisor."""

from queue import SimpleQueue
from typing import Literal, NamedTuple

OrderKind = Literal["started", "note", "paused", "resumed", "stopped"]
STOPPED = "The operator stopped the run."


class Order(NamedTuple):
    kind: OrderKind
    text: str
    at_ns: int


Orders = SimpleQueue[Order]
