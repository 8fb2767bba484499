"""The Live view's calls. It listens to the bus only while a page asks."""

import math
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec

from rig.bus.client import Listener
from rig.bus.messages import Glimpse, Network, RigState, Stimulus
from rig.bus.ring import Ring
from rig.console.scenery import as_jpeg
from rig.errors import UserError
from rig.processes.orders import STOPPED, Order, OrderKind
from rig.session.space import free_bytes

IDLE_S = 2.0  # without a call for this long, the page has gone or stalled
GLIMPSE_S = 0.2  # how long a call waits for a picture
PICTURE_PX = 1280


class Request(msgspec.Struct):
    kind: OrderKind
    text: Annotated[str, msgspec.Meta(max_length=2000)] = ""
    ago_s: Annotated[float, msgspec.Meta(ge=0, le=86_400)] = 0.0  # a note is timed by its first key


class LiveView:
    def __init__(
        self, trial: dict[str, Any], bus: str, glimpses: Ring, send: Callable[[Order], None]
    ) -> None:
        self._trial, self._ring, self._send = trial, glimpses, send
        self._listener = Listener(bus, [Glimpse, Network, Stimulus, RigState])
        self._listening, self._asked_at = threading.Lock(), -math.inf

    @property
    def watched(self) -> bool:
        return time.perf_counter() - self._asked_at < IDLE_S

    def describe(self) -> dict[str, Any]:
        return self._trial

    def snapshot(self) -> dict[str, Any]:
        """The newest message on each topic that has had one since the page began to ask."""
        with self._listening:
            self._asked_at = time.perf_counter()
            self._ring.request()
            newest = self._listener.newest(Glimpse, GLIMPSE_S)
        glimpse = newest.get(Glimpse.topic)
        image = self._ring.read(glimpse.picture) if isinstance(glimpse, Glimpse) else None
        return {
            **newest,
            "picture": None if image is None else as_jpeg(image, PICTURE_PX),
            "free_bytes": free_bytes(Path(self._trial["folder"])),
        }

    def order(self, request: Request) -> None:
        text = {"note": request.text.strip(), "stopped": STOPPED}.get(request.kind, "")
        if request.kind == "note" and not text:
            raise UserError("The note is empty.")
        self._send(Order(request.kind, text, time.perf_counter_ns() - round(request.ago_s * 1e9)))

    def rest_if_unwatched(self) -> None:
        with self._listening:
            if not self.watched:
                self._listener.hang_up()
