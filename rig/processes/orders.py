"""What the person running a trial can ask of the supervisor."""

from queue import SimpleQueue
from typing import Literal, NamedTuple


class Order(NamedTuple):
    kind: Literal["note", "paused", "resumed", "stopped"]
    text: str
    at_ns: int


Orders = SimpleQueue[Order]
