"""The Live view's process. Nothing ever waits for it, and it listens to the bus only while a page asks."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Annotated, Any

import msgspec

from rig.bus.client import Listener
from rig.bus.messages import Glimpse, Network, RigState, Stimulus
from rig.bus.ring import Ring, RingAddress
from rig.console.address import Door
from rig.console.scenery import as_jpeg
from rig.errors import UserError
from rig.processes.orders import STOPPED, Order, OrderKind

IDLE_S = 2.0  # without a call for this long, the page has gone or stalled
GLIMPSE_S = 0.2  # how long a call waits for a picture
PICTURE_PX = 1280


class Request(msgspec.Struct):
    kind: OrderKind
    text: Annotated[str, msgspec.Meta(max_length=2000)] = ""
    ago_s: Annotated[float, msgspec.Meta(ge=0, le=86_400)] = 0.0  # a note is timed by its first key


class LiveView:
    def __init__(self, trial: dict[str, Any], bus: str, glimpses: RingAddress, orders: Connection) -> None:
        self._trial, self._ring, self._orders = trial, Ring(glimpses), orders
        self._listener = Listener(bus, [Glimpse, Network, Stimulus, RigState])
        self._listening, self._ordering, self._asked_at = threading.Lock(), threading.Lock(), 0.0

    def describe(self) -> dict[str, Any]:
        with self._ordering:
            self._orders.send(None)  # a page has opened
        return self._trial

    def snapshot(self) -> dict[str, Any]:
        """The newest message on each topic that has had one since the page began to ask."""
        with self._listening:
            self._asked_at = time.perf_counter()
            self._ring.request()
            newest = self._listener.newest(Glimpse, GLIMPSE_S)
        glimpse, folder = newest.get(Glimpse.topic), Path(self._trial["folder"]).resolve()
        image = self._ring.read(glimpse.picture) if isinstance(glimpse, Glimpse) else None
        return {
            **newest,
            "picture": None if image is None else as_jpeg(image, PICTURE_PX),
            "free_bytes": shutil.disk_usage(next(filter(Path.exists, (folder, *folder.parents)))).free,
        }

    def order(self, request: Request) -> None:
        text = {"note": request.text.strip(), "stopped": STOPPED}.get(request.kind, "")
        if request.kind == "note" and not text:
            raise UserError("The note is empty.")
        with self._ordering:
            self._orders.send(Order(request.kind, text, time.perf_counter_ns() - round(request.ago_s * 1e9)))

    def rest_if_unwatched(self) -> None:
        with self._listening:
            if time.perf_counter() - self._asked_at > IDLE_S:
                self._listener.hang_up()


def main(door: Door, trial: dict[str, Any], bus: str, glimpses: RingAddress, orders: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _give_way()
    from rig.console.server import serve

    try:
        view = LiveView(trial, bus, glimpses, orders)
    except FileNotFoundError:  # the run is over already, and its ring gone
        return
    serve(door, "live", [view.describe, view.snapshot, view.order])
    supervisor = multiprocessing.parent_process()
    while supervisor and supervisor.is_alive():
        supervisor.join(IDLE_S / 2)
        view.rest_if_unwatched()


def _give_way() -> None:
    """When the cores are busy, the trial goes first."""
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        windll.kernel32.SetPriorityClass(c_void_p(-1), 0x4000)  # this process; below normal
    else:
        os.nice(10)
